addToLibrary({
  // Nothing is proxied between threads, and a wait that never ends would keep the memory of an
  // engine that has ended from the garbage collector.
  _emscripten_thread_mailbox_await: (_thread) => {},
});
