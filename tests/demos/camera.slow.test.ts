import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '../support/scratch.ts';
import { expectToFitItsWidth, startSite, textOnceItMatches, upload } from './site.ts';

const film = join(scratchFolder(), 'camera.mjpeg');
const visit = await startSite([
  '--use-fake-device-for-media-stream',
  `--use-file-for-fake-video-capture=${film}`,
]);

// Places in the sample portrait, read off the picture.
const FACE = { left: 179, right: 272, chin: 177, centre: [224, 126] };
const ON_PERSON = { cheek: [200, 130], suit: [200, 320] };
const BEHIND = { flag: [30, 70], wall: [340, 60] };

const landmarkPixels = (page): Promise<[number, number][]> =>
  page.$eval('#landmarks', (canvas) => {
    const { data, width } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    const all = Array.from({ length: data.length / 4 }, (_, i) => i);
    return all.filter((i) => data[4 * i + 3]).map((i) => [i % width, Math.floor(i / width)]);
  });

function expectTheFace(points: [number, number][]) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const offsets = [
    Math.min(...xs) - FACE.left,
    Math.max(...xs) - FACE.right,
    Math.max(...ys) - FACE.chin,
  ];
  expect(Math.max(...offsets.map(Math.abs))).toBeLessThan(8);
}

/** The steepest step between neighbouring pixels near a place, as the screen shows it. */
async function sharpness(page, [x, y]) {
  const stage = await page.locator('#stage').boundingBox();
  const clip = { x: stage.x + x - 16, y: stage.y + y - 16, width: 32, height: 32 };
  return page.evaluate(
    async (png) => {
      const context = new OffscreenCanvas(32, 32).getContext('2d');
      context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(png)])), 0, 0);
      const greens = [...context.getImageData(0, 0, 32, 32).data].filter((_, i) => i % 4 === 1);
      return Math.max(...greens.slice(32).map((green, i) => Math.abs(green - greens[i])));
    },
    [...(await page.screenshot({ clip }))],
  );
}

test('the sample photo has landmarks on the face, and only its background is blurred', async () => {
  const page = await visit('camera/');
  await textOnceItMatches(page, 'speed', /^[\d.]+ frames a second/);
  expect(await page.textContent('#status')).toBe('A face, with 468 landmarks.');
  expectTheFace(await landmarkPixels(page));
  const opacity = (place) =>
    page.$eval(
      '#person',
      (c, [x, y]) => c.getContext('2d').getImageData(x, y, 1, 1).data[3],
      place,
    );
  for (const place of Object.values(ON_PERSON)) expect(await opacity(place)).toBeGreaterThan(230);
  for (const place of Object.values(BEHIND)) expect(await opacity(place)).toBeLessThan(25);
  await expectToFitItsWidth(page);

  await page.setViewportSize({ width: 1000, height: 900 });
  await page.uncheck('#dots');
  const measure = async () => [
    await sharpness(page, BEHIND.flag),
    await sharpness(page, FACE.centre),
  ];
  const [flag, face] = await measure();
  await page.uncheck('#blur');
  const [sharpFlag, sharpFace] = await measure();
  expect(flag).toBeLessThan(sharpFlag / 4);
  expect(face).toBeGreaterThan(0.9 * sharpFace);
});

test('the camera finds a tilted face off centre, and goes off for a photo', async () => {
  const page = await visit('camera/', { permissions: ['camera'] });
  await textOnceItMatches(page, 'speed', /frames a second/);
  const [turn, place] = [0.5, [400, 200]];
  const jpeg = await page.evaluate(
    async ([turn, place, centre]) => {
      const context = new OffscreenCanvas(640, 480).getContext('2d');
      context.translate(...place);
      context.rotate(turn);
      context.drawImage(document.getElementById('scene'), -centre[0], -centre[1]);
      const blob = await context.canvas.convertToBlob({ type: 'image/jpeg' });
      return [...new Uint8Array(await blob.arrayBuffer())];
    },
    [turn, place, FACE.centre],
  );
  writeFileSync(film, Uint8Array.from(jpeg));
  await page.evaluate(() => {
    const { mediaDevices } = navigator;
    const open = mediaDevices.getUserMedia.bind(mediaDevices);
    mediaDevices.getUserMedia = async (wish) => (globalThis.opened = await open(wish));
    document.getElementById('speed').replaceChildren();
  });
  await page.focus('#camera');
  await page.keyboard.press('Enter');
  await textOnceItMatches(page, 'speed', /^[\d.]+ frames a second/);
  const [cos, sin] = [Math.cos(turn), Math.sin(turn)];
  const inPortrait = (await landmarkPixels(page))
    .map(([x, y]) => [x - place[0], y - place[1]])
    .map(([x, y]) => [cos * x + sin * y + FACE.centre[0], cos * y - sin * x + FACE.centre[1]]);
  expectTheFace(inPortrait);

  const wall = await page.screenshot({ clip: { x: 0, y: 0, width: 8, height: 8 } });
  await page.setInputFiles('#photo', upload('wall.png', wall));
  await textOnceItMatches(page, 'status', /^No face/);
  expect(await landmarkPixels(page)).toEqual([]);
  await page.waitForFunction(() => !opened.active);
});

test('a refused camera and a file that is no picture are explained', async () => {
  const page = await visit('camera/', { permissions: [] });
  await textOnceItMatches(page, 'speed', /frames a second/);
  await page.click('#camera');
  await textOnceItMatches(page, 'error', /^The camera is not available/);
  await page.setInputFiles('#photo', upload('notes.png', 'not a picture'));
  await page.waitForSelector('#error:has-text("cannot read that file as a picture")');
});
