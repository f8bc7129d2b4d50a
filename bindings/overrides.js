addToLibrary({
  // Nothing is proxied between threads, and a wait that never ends would keep the memory of an
  // engine that has ended from the garbage collector.
  _emscripten_thread_mailbox_await: (_thread) => {},

  // By default a decoder drops a leading U+FEFF, which here is part of the text.
  $UTF8Decoder: "globalThis.TextDecoder && new TextDecoder('utf-8', { ignoreBOM: true })",
});
