// The JavaScript side of conversions.cc.
addToLibrary({
  siskin_new_text__sig: 'ppp',
  siskin_new_text__deps: ['$Emval', '$UTF8Decoder', '$UTF8ToString'],
  siskin_new_text: (at, size) => {
    try {
      // A copy, as a decoder may refuse shared memory.
      const bytes = HEAPU8.slice(at, at + size);
      if (UTF8Decoder) return Emval.toHandle(UTF8Decoder.decode(bytes));
      // For an AudioWorklet. Emscripten's decoder trusts the bytes, and ends at a zero.
      let text = UTF8ToString(at, size);
      for (let next = bytes.indexOf(0) + 1; next; next = bytes.indexOf(0, next) + 1) {
        text += `\0${UTF8ToString(at + next, size - next)}`;
      }
      return Emval.toHandle(text);
    } catch {
      return 0;
    }
  },

  siskin_new_bytes__sig: 'pd',
  siskin_new_bytes__deps: ['$Emval'],
  siskin_new_bytes: (size) => {
    try {
      return Emval.toHandle(new Uint8Array(size));
    } catch {
      return 0;
    }
  },

  // Emscripten's encoder would join a lone surrogate with whatever follows it.
  $wellFormed__deps: ['$Emval'],
  $wellFormed: (text) => Emval.toValue(text).replace(/\p{Cs}/gu, '\ufffd'),

  siskin_text_size__sig: 'pp',
  siskin_text_size__deps: ['$wellFormed', '$lengthBytesUTF8'],
  siskin_text_size: (text) => lengthBytesUTF8(wellFormed(text)),

  siskin_write_text__sig: 'vppp',
  siskin_write_text__deps: ['$wellFormed', '$stringToUTF8'],
  siskin_write_text: (text, into, size) => {
    stringToUTF8(wellFormed(text), into, size + 1);
  },
});
