import { operator, table, tensorType } from '../writer.ts';
import { constant, fixed, floats, given, graph } from './case.ts';

const real = (...shape) => ({ dtype: 'float32', shape });
const count = { dtype: 'int32' };
const handle = { dtype: 'resource' };
const add = (a, b, y) => operator('ADD', [a, b], [y], { Add: {} });
const mul = (a, b, y) => operator('MUL', [a, b], [y], { Mul: {} });
const open = (y, sharedName = 'v') =>
  operator('VAR_HANDLE', [], [y], { VarHandle: { sharedName } });
const read = (from, y) => operator('READ_VARIABLE', [from], [y]);
const assign = (to, x) => operator('ASSIGN_VARIABLE', [to, x], []);
const callOnce = operator('CALL_ONCE', [], [], { CallOnce: { initSubgraphIndex: 1 } });
const branch = (inputs, outputs, first = 1) =>
  operator('IF', inputs, outputs, {
    If: { thenSubgraphIndex: first, elseSubgraphIndex: first + 1 },
  });
const loop = (inputs, outputs, first = 1) =>
  operator('WHILE', inputs, outputs, {
    While: { condSubgraphIndex: first, bodySubgraphIndex: first + 1 },
  });
const THRICE = { runs: 3 };

const binary = (step) => ({
  tensors: { a: real(3), b: real(3), y: real(3) },
  inputs: ['a', 'b'],
  operators: [step('a', 'b', 'y')],
  outputs: ['y'],
});

/** A condition and a body that count `i` up to 3 beside a value `x`. */
function counting(x, tensors, operators, next) {
  return [
    {
      tensors: { i: count, x, end: fixed(3), goes: { dtype: 'bool' } },
      inputs: ['i', 'x'],
      operators: [operator('LESS', ['i', 'end'], ['goes'])],
      outputs: ['goes'],
    },
    {
      tensors: { i: count, x, unit: fixed(1), j: count, ...tensors },
      inputs: ['i', 'x'],
      operators: [add('i', 'unit', 'j'), ...operators],
      outputs: ['j', next],
    },
  ];
}

const repeat = (name, start, tensors, operators) =>
  graph(`WHILE ${name}`, {
    tensors: { i: given(start), x: floats([3]), j: count, y: real(3) },
    operators: [loop(['i', 'x'], ['j', 'y'])],
    outputs: ['j', 'y'],
    subgraphs: counting(real(3), { y: real(3), ...tensors }, operators, 'y'),
  });

const setUp = (tensors, operators = []) => ({
  tensors: { v: handle, ...tensors },
  inputs: [],
  operators: [open('v'), ...operators, assign('v', 'start')],
  outputs: [],
});
const fromConstant = setUp({ start: constant(floats([3])) });
const doubling = [read('x', 'old'), add('old', 'old', 'twice'), assign('x', 'twice')];

const accumulate = (name, init) =>
  graph(
    `CALL_ONCE ${name}`,
    {
      tensors: { x: floats([3]), v: handle, old: real(3), y: real(3) },
      operators: [callOnce, open('v'), read('v', 'old'), add('old', 'x', 'y'), assign('v', 'y')],
      outputs: ['y', 'old'],
      subgraphs: [init],
    },
    THRICE,
  );

function sparse(name, shape, values, traversalOrder, blockMap, axes, vector = 'Int32Vector') {
  const type = ['Int32Vector', 'Uint16Vector', 'Uint8Vector'].indexOf(vector) + 1;
  const dimMetadata = axes.map((axis) =>
    table(
      'DimensionMetadata',
      Array.isArray(axis)
        ? {
            format: 1,
            arraySegmentsType: type,
            arrayIndicesType: type,
            arraySegments: table(vector, { values: axis[0] }),
            arrayIndices: table(vector, { values: axis[1] }),
          }
        : { denseSize: axis },
    ),
  );
  const sparsity = table('SparsityParameters', { traversalOrder, blockMap, dimMetadata });
  return graph(`DENSIFY ${name}`, {
    tensors: {
      w: constant({ ...values, shape, fields: { sparsity } }),
      // LiteRT gives the result this name, whatever the file's.
      y: { dtype: values.dtype, shape, name: 'Densify_output' },
    },
    operators: [operator('DENSIFY', ['w'], ['y'])],
    outputs: ['y'],
  });
}

function hashTable(keys, values, wanted, absent) {
  const options = {
    Hashtable: {
      tableId: 7,
      keyDtype: tensorType(keys.dtype),
      valueDtype: tensorType(values.dtype),
    },
  };
  const resource = { dtype: 'resource', shape: [1] };
  return graph(
    `HASHTABLE from ${keys.dtype} to ${values.dtype}`,
    {
      tensors: {
        t: resource,
        wanted,
        absent,
        y: { dtype: values.dtype },
        size: { dtype: 'int64' },
      },
      operators: [
        callOnce,
        operator('HASHTABLE', [], ['t'], options),
        operator('HASHTABLE_FIND', ['t', 'wanted', 'absent'], ['y']),
        operator('HASHTABLE_SIZE', ['t'], ['size']),
      ],
      outputs: ['y', 'size'],
      subgraphs: [
        {
          tensors: { t: resource, keys, values },
          inputs: [],
          operators: [
            operator('HASHTABLE', [], ['t'], options),
            operator('HASHTABLE_IMPORT', ['t', 'keys', 'values'], []),
          ],
          outputs: [],
        },
      ],
    },
    { kernels: 'builtin' },
  );
}

const words = fixed(['ant', 'bee', '', 'żuk'], 'string');
const ids = fixed([4, 9, -1, 2], 'int64');

export const CONTROL = [
  ...[0, 1].map((condition) =>
    graph(`IF ${condition}`, {
      tensors: { c: given([condition], 'bool'), a: floats([3]), b: floats([3]), y: real(3) },
      operators: [branch(['c', 'a', 'b'], ['y'])],
      outputs: ['y'],
      subgraphs: [binary(add), binary(mul)],
    }),
  ),
  graph(
    'STABLEHLO_COMPOSITE',
    {
      tensors: { a: floats([3]), b: floats([3]), y: real(3) },
      operators: [
        operator('STABLEHLO_COMPOSITE', ['a', 'b'], ['y'], {
          StableHLOComposite: {
            name: 'acme.product',
            decompositionSubgraphIndex: 1,
            compositeAttributes: [0, 0, 1, 0, 0, 36, 1],
            version: 1,
          },
        }),
      ],
      outputs: ['y'],
      subgraphs: [binary(mul)],
    },
    { kernels: 'builtin' },
  ),
  repeat('of three trips', 0, {}, [mul('x', 'x', 'y')]),
  repeat('of no trips', 5, {}, [mul('x', 'x', 'y')]),
  repeat('whose value grows', 0, {}, [
    operator('CONCATENATION', ['x', 'x'], ['y'], { Concatenation: {} }),
  ]),
  repeat('whose value gains axes', 0, { axis: fixed(0) }, [
    operator('EXPAND_DIMS', ['x', 'axis'], ['y']),
  ]),
  accumulate('with a constant', fromConstant),
  accumulate(
    'that computes',
    setUp({ half: constant(floats([3])), start: real(3) }, [add('half', 'half', 'start')]),
  ),
  graph(
    'a variable whose handle goes through WHILE',
    {
      tensors: { i: given(1), v: handle, j: count, w: handle, y: real(3) },
      operators: [callOnce, open('v'), loop(['i', 'v'], ['j', 'w'], 2), read('w', 'y')],
      outputs: ['y'],
      subgraphs: [
        fromConstant,
        ...counting(handle, { old: real(3), twice: real(3) }, doubling, 'x'),
      ],
    },
    THRICE,
  ),
  ...[0, 1].map((condition) =>
    graph(
      `a variable that one branch of IF ${condition} sets`,
      {
        tensors: {
          c: given([condition], 'bool'),
          a: floats([3]),
          v: handle,
          b: real(3),
          y: real(3),
        },
        operators: [callOnce, branch(['c', 'a'], ['b'], 2), open('v'), read('v', 'y')],
        outputs: ['y', 'b'],
        subgraphs: [
          fromConstant,
          {
            tensors: { a: real(3), x: handle, old: real(3), twice: real(3) },
            inputs: ['a'],
            operators: [open('x'), ...doubling],
            outputs: ['old'],
          },
          {
            tensors: { a: real(3), y: real(3) },
            inputs: ['a'],
            operators: [add('a', 'a', 'y')],
            outputs: ['y'],
          },
        ],
      },
      THRICE,
    ),
  ),
  graph(
    'a variable that grows',
    {
      tensors: {
        x: floats([3]),
        v: handle,
        // LiteRT resizes what it reads only where the file gives no shape.
        old: real(),
        y: { ...real(6), signature: [-1] },
      },
      operators: [
        callOnce,
        open('v'),
        read('v', 'old'),
        operator('CONCATENATION', ['old', 'x'], ['y'], { Concatenation: {} }),
        assign('v', 'y'),
      ],
      outputs: ['y'],
      subgraphs: [fromConstant],
    },
    THRICE,
  ),
  sparse('by rows', [3, 4], floats([5]), [0, 1], undefined, [
    3,
    [
      [0, 3, 3, 5],
      [0, 2, 3, 0, 3],
    ],
  ]),
  sparse(
    'by columns',
    [3, 4],
    given([1, 2, 3], 'int8'),
    [1, 0],
    undefined,
    [
      [
        [0, 2],
        [1, 3],
      ],
      [
        [0, 2, 3],
        [0, 2, 1],
      ],
    ],
    'Uint8Vector',
  ),
  sparse(
    'in blocks',
    [4, 6],
    floats([18]),
    [0, 1, 2, 3],
    [0, 1],
    [
      2,
      [
        [0, 2, 3],
        [0, 1, 1],
      ],
      2,
      3,
    ],
    'Uint16Vector',
  ),
  hashTable(
    words,
    ids,
    given(
      [
        ['bee', 'cat'],
        ['żuk', ''],
      ],
      'string',
    ),
    fixed([-7], 'int64'),
  ),
  hashTable(ids, words, given([2, 3, 4], 'int64'), fixed(['?'], 'string')),
];
