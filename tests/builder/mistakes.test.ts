// A mistake is thrown by the call that makes it, with a code and that call's name.
import { expect, test } from '@jest/globals';
import { createBuilder } from 'siskin/builder';
import { noise, runGraph } from './compute.ts';

const b = await createBuilder();
const other = await createBuilder();
let inputs = 0;
const of = (dataType, ...shape) => b.input(`x${inputs++}`, { dataType, shape });
const f = (...shape) => of('float32', ...shape);
const image = f(1, 2, 5, 5);
const counted = () => {
  const loop = b.loop();
  loop.tripLimit(of('int32'));
  return loop;
};

function escaped() {
  let inner = image;
  const keep = () => {
    inner = b.neg(f(1));
    return [inner];
  };
  b.if(of('uint8'), keep, keep);
  return b.abs(inner);
}

function readsOwnOutput() {
  const loop = counted();
  const total = loop.recurrence(f(1));
  const last = loop.output(total.value, 'last');
  total.next(last);
  return b.build({ last });
}

function lacksNext() {
  const loop = counted();
  return b.build({ y: loop.output(loop.recurrence(f(1)).value, 'last') });
}

function lacksLimit() {
  const loop = b.loop();
  return b.build({ y: loop.output(loop.iterator(f(2)), 'concatenate') });
}

// biome-ignore format: a table
test.each([
  [/^input\(\): there is an input "x0"/, () => b.input('x0', { dataType: 'float32', shape: [] })],
  [/^input\(\): dataType must be one of/, () => of('float', 1)],
  [/^input\(\): shape must be .* but is \[2, 0\]/, () => f(2, 0)],
  [/^input\(\): shape must be/, () => f(1.5)],
  [/^constant\(\): float32\[3\] takes 12 bytes, but the data has 8/, () => b.constant({ dataType: 'float32', shape: [3] }, new Float32Array(2))],
  [/^constant\(\): the data must be a Float32Array/, () => b.constant({ dataType: 'float32', shape: [1] }, new Int32Array(1))],
  [/^constant\(\): element 0 must be/, () => b.constant({ dataType: 'uint8', shape: [1] }, [256])],
  [/^add\(\): the shapes \[2,3\] and \[4\] cannot be broadcast/, () => b.add(f(2, 3), f(4))],
  [/^add\(\) "sum": b must be of the first operand's type/, () => b.add(f(2), of('int32', 2), { label: 'sum' })],
  [/^add\(\): b must be an operand of this builder, but is 1/, () => b.add(f(2), 1)],
  [/^abs\(\): input must be an operand of this builder/, () => b.abs(other.constant('float32', 1))],
  [/^sqrt\(\): input must be of a float type, but is int32\[2\]/, () => b.sqrt(of('int32', 2))],
  [/^where\(\): /, () => b.where(of('uint8'), f(), of('int32'))],
  [/^clamp\(\): minValue 2 is above/, () => b.clamp(f(2), { minValue: 2, maxValue: 1 })],
  [/^matmul\(\): a must have rank 2 or more/, () => b.matmul(f(2), f(2, 2))],
  [/^matmul\(\): /, () => b.matmul(f(2, 3), f(4, 2))],
  [/^gemm\(\): the sum with c must have the shape \[1,2\]/, () => b.gemm(f(1, 2), f(2, 2), { c: f(3, 2) })],
  [/^conv2d\(\): there is no "stride" in the options/, () => b.conv2d(image, f(1, 2, 1, 1), { stride: [1, 1] })],
  [/^conv2d\(\): strides must be a list of 2 whole numbers from 1/, () => b.conv2d(image, f(1, 2, 1, 1), { strides: [0, 1] })],
  [/^conv2d\(\): the channels/, () => b.conv2d(image, f(1, 3, 1, 1))],
  [/^conv2d\(\): a window of 6 does not fit/, () => b.conv2d(image, f(1, 2, 6, 1))],
  [/^convTranspose2d\(\): outputSizes/, () => b.convTranspose2d(image, f(2, 1, 1, 1), { outputSizes: [6, 5] })],
  [/^maxPool2d\(\): outputSizes/, () => b.maxPool2d(image, { windowDimensions: [2, 2], outputSizes: [3, 4] })],
  [/^softmax\(\): axis must be a whole number from 0 to 1, but is -1/, () => b.softmax(f(2, 2), -1)],
  [/^reduceSum\(\): axes must be a list of different axes/, () => b.reduceSum(f(2, 2), { axes: [0, 0] })],
  [/^batchNormalization\(\): mean must have the shape \[2\]/, () => b.batchNormalization(image, f(1), f(2))],
  [/^layerNormalization\(\): scale must have the shape \[5,2\]/, () => b.layerNormalization(image, { axes: [2, 1], scale: f(2, 5) })],
  [/^reshape\(\): /, () => b.reshape(f(2, 3), [7])],
  [/^reshape\(\): no input has a dimension named "time"/, () => b.reshape(f(2), ['time'])],
  [/^expand\(\): the result must have the shape \[1\]/, () => b.expand(f(3), [1])],
  [/^slice\(\): the slice must lie inside float32\[4\]/, () => b.slice(f(4), [2], [3])],
  [/^split\(\): its parts do not add up/, () => b.split(f(5), 2)],
  [/^concat\(\): /, () => b.concat([f(2, 3), f(2, 4)], 0)],
  [/^transpose\(\): permutation must be a list of 2/, () => b.transpose(f(2, 3), { permutation: [0] })],
  [/^pad\(\): a reflection must be shorter/, () => b.pad(f(2), [2], [0], { mode: 'reflection' })],
  [/^gatherElements\(\): indices must have the shape/, () => b.gatherElements(f(2, 3), of('int32', 2, 2))],
  [/^dequantizeLinear\(\): the scale's dimensions must divide/, () => b.dequantizeLinear(of('int8', 5), f(2), of('int8', 2))],
  [/^spaceToDepth\(\): /, () => b.spaceToDepth(image, 2)],
  [/^lstm\(\): input must have the shape \[3,/, () => b.lstm(f(2, 1, 1), f(1, 4, 1), f(1, 4, 1), 3, 1)],
  [/^gru\(\): weight must have the shape \[2,3,1\]/, () => b.gru(f(2, 1, 1), f(1, 3, 1), f(1, 3, 1), 2, 1, { direction: 'both' })],
  [/^quantizedLstm\(\): inputToInputWeights must be an operand/, () => b.quantizedLstm(of('uint8', 1, 1), of('int16', 1, 1), of('uint8', 1, 1), {})],
  [/^loop.tripLimit\(\): the limit must be of an integer type/, () => b.loop().tripLimit(f(), 'count')],
  [/^loop.tripLimit\(\): the loop has a "count" limit already/, () => counted().tripLimit(of('int32'), 'count')],
  [/^loop.iterator\(\): axis must be/, () => counted().iterator(f(2), { axis: 1 })],
  [/^recurrence.next\(\): the next value must be float32\[2\], but is float32\[3\]/, () => counted().recurrence(f(2)).next(f(3))],
  [/^loop.output\(\): "last" takes the value of a recurrence/, () => counted().output(f(2), 'last')],
  [/^if\(\): the condition must have one element/, () => b.if(of('uint8', 2), () => [image], () => [image])],
  [/^if\(\): the branches give 1 and 2 results/, () => b.if(of('uint8'), () => [image], () => [image, image])],
  [/^abs\(\): input was made inside a branch/, escaped],
  [/^build\(\): the outputs must be/, () => b.build({})],
  [/^build\(\): a value from inside a loop is read outside it/, () => b.build({ y: b.abs(counted().iterator(f(2))) })],
  [/^build\(\): a loop reads its own output/, readsOwnOutput],
  [/^build\(\): a loop lacks the next\(\)/, lacksNext],
  [/^build\(\): a loop lacks a tripLimit\(\)/, lacksLimit],
])('%s', (message, mistake) => {
  expect(mistake).toThrow(expect.objectContaining({ code: 'INVALID_INPUT', message: expect.stringMatching(message) }));
});

test('call() names what the model takes, and keeps the code of a bad file', async () => {
  const graph = other.build({
    y: other.abs(other.input('x', { dataType: 'float32', shape: [2] })),
  });
  await expect(b.call(graph, { z: f(2) })).rejects.toThrow(
    'call(): the model takes "x", but is given "z".',
  );
  await expect(b.call(graph, { x: f(3) })).rejects.toThrow(
    'call(): the input "x" must have the shape [2]',
  );
  await expect(b.call(new Uint8Array(9), {})).rejects.toMatchObject({ code: 'INVALID_MODEL' });
});

test('what a named dimension hides from the call fails the run', async () => {
  const x = b.input('open', { dataType: 'float32', shape: ['n'] });
  const graph = b.build({ y: b.slice(x, [2], [3]) });
  await expect(runGraph(graph, { open: noise([4]) })).rejects.toThrow('the slice must lie inside');
  expect((await runGraph(graph, { open: noise([5]) })).y.shape).toEqual([3]);
});
