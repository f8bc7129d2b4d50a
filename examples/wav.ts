// Reads uncompressed WAV files.
import { ScriptError } from '../scripts/command.ts';

const [INTEGER, FLOAT, EXTENSIBLE] = [1, 3, 0xfffe];

function chunksOf(file: Buffer): Map<string, Buffer> {
  const chunks = new Map<string, Buffer>();
  for (let at = 12; at + 8 <= file.length; ) {
    const size = file.readUInt32LE(at + 4);
    chunks.set(file.toString('latin1', at, at + 4), file.subarray(at + 8, at + 8 + size));
    at += 8 + size + (size % 2);
  }
  return chunks;
}

function sampleReader(data: Buffer, encoding: number, bits: number): (at: number) => number {
  if (encoding === FLOAT && bits === 32) return (at) => data.readFloatLE(at);
  if (encoding === INTEGER && bits === 8) return (at) => data.readUInt8(at) / 128 - 1;
  if (encoding === INTEGER && [16, 24, 32].includes(bits)) {
    return (at) => data.readIntLE(at, bits / 8) / 2 ** (bits - 1);
  }
  throw new ScriptError(`The WAV file has encoding ${encoding} in ${bits} bits. Save it as PCM.`);
}

/** The sound in one channel, at `rate` samples a second, from -1 to 1. */
export function readWav(file: Buffer, rate: number): Float32Array {
  const chunks = chunksOf(file);
  const [format, data] = [chunks.get('fmt '), chunks.get('data')];
  if (file.toString('latin1', 8, 12) !== 'WAVE' || !data || !format || format.length < 16) {
    throw new ScriptError('This is not a WAV file.');
  }
  const [tag, channels] = [format.readUInt16LE(0), format.readUInt16LE(2)];
  const [fileRate, bits] = [format.readUInt32LE(4), format.readUInt16LE(14)];
  if (channels === 0 || fileRate < 4000) {
    throw new ScriptError(`The WAV file claims ${channels} channel(s) at ${fileRate} Hz.`);
  }
  const encoding = tag === EXTENSIBLE && format.length >= 26 ? format.readUInt16LE(24) : tag;
  const read = sampleReader(data, encoding, bits);
  const frames = Math.floor(data.length / ((channels * bits) / 8));

  // Each sample is the mean of all channels over its span of time: crude, but enough for speech.
  return Float32Array.from({ length: Math.floor((frames * rate) / fileRate) }, (_, i) => {
    const first = channels * Math.floor((i * fileRate) / rate);
    const end = channels * Math.ceil(((i + 1) * fileRate) / rate);
    let sum = 0;
    for (let sample = first; sample < end; sample++) sum += read((sample * bits) / 8);
    return sum / (end - first);
  });
}
