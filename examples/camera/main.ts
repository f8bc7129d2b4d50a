import { load, type Tensor } from 'siskin';
import { fromImage } from 'siskin/image';
import { count, download, find, make, newestTask, progressOf, rounded, say } from '../page.ts';
import { draw } from './draw.ts';
import { findLandmarks } from './face.ts';

const LONGEST_SIDE = 640;
const start = newestTask();

async function loadModels() {
  const open = (name: string) => load(`/files/${name}`, { onProgress: progressOf(name) });
  return {
    segmenter: await open('selfie-segmentation.tflite'),
    detector: await open('face-detection-short.tflite'),
    mesh: await open('face-landmark.tflite'),
  };
}
let models: Awaited<ReturnType<typeof loadModels>>;

/** A copy, so that all three models and the drawing see the same moment. */
function capture(source: CanvasImageSource, width: number, height: number) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
  const size = { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
  const frame = make('canvas', size);
  const context = frame.getContext('2d', { willReadFrequently: true });
  context?.drawImage(source, 0, 0, size.width, size.height);
  return frame;
}

/** Analyses and draws one frame, and gives the milliseconds that it took. */
async function show(frame: HTMLCanvasElement, signal: AbortSignal) {
  const started = performance.now();
  const input_1 = fromImage(frame, { width: 256, height: 256, layout: 'nhwc' });
  const { activation_10: mask } = await models.segmenter.run({ input_1 }, { signal });
  const landmarks = await findLandmarks(models.detector, models.mesh, frame);
  signal.throwIfAborted();
  draw(frame, mask as Tensor, landmarks);
  say(landmarks.length > 0 ? `A face, with ${landmarks.length} landmarks.` : 'No face in sight.');
  return performance.now() - started;
}

function showSpeed(perSecond: number, ms: number) {
  find('speed').textContent =
    `${rounded(perSecond)} frames a second. ` +
    `The work on one takes ${rounded(ms)} ms, on ${count(models.mesh.threads, 'thread')}.`;
}

async function showPhoto(file: Blob, signal: AbortSignal) {
  const photo = await createImageBitmap(file).catch(() => {
    throw new Error('This browser cannot read that file as a picture.');
  });
  const frame = capture(photo, photo.width, photo.height);
  photo.close();
  find('stage').classList.remove('mirrored');
  // Ten times over, to tell how fast a video of it would run.
  const times = [];
  while (times.length < 10) times.push(await show(frame, signal));
  const median = times.sort((a, b) => a - b)[5] as number;
  showSpeed(1000 / median, median);
}

async function showCamera(signal: AbortSignal) {
  say('Waiting for the camera…');
  const camera = await navigator.mediaDevices.getUserMedia({ video: true }).catch((error) => {
    throw new Error(`The camera is not available (${error.message}). A photo works without it.`);
  });
  try {
    const video = make('video', { srcObject: camera, muted: true, playsInline: true });
    await video.play();
    signal.throwIfAborted();
    find('stage').classList.add('mirrored');
    let [since, frames, busy] = [performance.now(), 0, 0];
    while (camera.active) {
      const nextFrame = new Promise((resolve) => {
        video.requestVideoFrameCallback(resolve);
        // A camera that has stalled or ended must not keep the loop from stopping.
        setTimeout(resolve, 500);
      });
      busy += await show(capture(video, video.videoWidth, video.videoHeight), signal);
      frames++;
      const elapsed = performance.now() - since;
      if (elapsed > 1000) {
        showSpeed((1000 * frames) / elapsed, busy / frames);
        [since, frames, busy] = [performance.now(), 0, 0];
      }
      await nextFrame;
    }
    throw new Error('The camera has stopped.');
  } finally {
    for (const track of camera.getTracks()) track.stop();
  }
}

const showSample = async (signal: AbortSignal) =>
  showPhoto(await download('/files/portrait.png', 'the sample photo', signal), signal);

const picker = find<HTMLInputElement>('photo');
picker.onchange = () => {
  const [file] = picker.files ?? [];
  picker.value = '';
  if (file) start((signal) => showPhoto(file, signal));
};
find('camera').onclick = () => start(showCamera);
find('sample').onclick = () => start(showSample);

start(async (signal) => {
  models = await loadModels();
  for (const id of ['camera', 'photo', 'sample']) find(id).removeAttribute('disabled');
  await showSample(signal);
});
