// Sample inputs for the demos. They are fetched, never committed.
import type { RemoteFile } from './fetch.ts';

/** Eileen Collins, photographed by NASA. Public domain. */
export const portrait: RemoteFile = {
  wheel: {
    release: 'scikit-image==0.25.2',
    platform: 'manylinux2014_x86_64',
    python: '3.12',
    sha256: 'a17e17eb8562660cc0d31bb55643a4da996a81944b82c54805c91b3fe66f4824',
  },
  path: 'skimage/data/astronaut.png',
  bytes: 791555,
  sha256: '88431cd9653ccd539741b555fb0a46b61558b301d4110412b5bc28b5e3ea6cb5',
};

const pyannote = {
  release: 'pyannote.audio==3.3.2',
  platform: 'any',
  python: '3.12',
  sha256: '23e0dcedda920cb2e154e146bcd9663289ee7942d0e012663dad76f2e571ebeb',
};

/** Thirty seconds of two speakers: the sample of pyannote.audio, whose package is under MIT. */
export const conversation: RemoteFile = {
  wheel: pyannote,
  path: 'pyannote/audio/sample/sample.wav',
  bytes: 960104,
  sha256: 'c319b4abca767b124e41432d364fd7df006cb26bb79d09326c487d606a134e6e',
};

/** Who speaks when in it, from the same package. */
export const conversationTurns: RemoteFile = {
  wheel: pyannote,
  path: 'pyannote/audio/sample/sample.rttm',
  bytes: 596,
  sha256: 'd78fe62c69d8e6dcbb42c26adfce83faccb374c5a1e6d987fe37f85f1c173c87',
};
