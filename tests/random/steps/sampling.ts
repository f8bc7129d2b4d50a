// Reading images between their pixels, and other operators that are long formulas.
import { need } from '../draft.ts';
import { flag, integers, weights } from '../operands.ts';
import { isFixed, least } from '../value.ts';

function gridSample(g, x) {
  need(g.opset >= 16 && x.rank === 4 && !x.isEmpty && x.shape.slice(2).every((n) => least(n) > 1));
  const grid = weights(g, [x.shape[0], g.int(1, 5), g.int(1, 5), 2], [-1.3, 1.3]);
  return g.op('GridSample', [x, grid], {
    mode: g.pick([undefined, 'nearest', g.opset >= 20 ? 'cubic' : 'bicubic']),
    padding_mode: g.pick([undefined, 'border', 'reflection']),
    align_corners: flag(g),
  });
}

function roiAlign(g, x) {
  need(g.opset >= 16 && g.opset < 22 && x.rank === 4 && !x.isEmpty);
  const count = g.int(1, 3);
  const corners = weights(g, [count, 4], [0, least(x.shape[3])]);
  const images = weights(g, [count], [0, least(x.shape[0]) - 1], 'int64');
  return g.op('RoiAlign', [x, corners, images], {
    output_height: g.int(1, 3),
    output_width: g.int(1, 3),
    sampling_ratio: g.int(1, 2),
    coordinate_transformation_mode: g.maybe('output_half_pixel'),
  });
}

function col2Im(g, x) {
  need(g.opset >= 18 && x.rank === 3 && !x.isEmpty && x.shape.slice(1).every(isFixed));
  const block = x.shape[1] % 2 === 0 ? 2 : 1;
  const operands = [x, integers(g, [1, x.shape[2] + block - 1]), integers(g, [1, block])];
  return g.op('Col2Im', operands);
}

function einsum(g, x) {
  need(g.opset >= 12 && x.rank === 3 && !x.isEmpty);
  const other = weights(g, [x.shape[2], x.shape[0], g.int(1, 4)]);
  return g.op('Einsum', [x, other], { equation: `abc,cad->${g.pick(['abd', 'db', 'dba', 'c'])}` });
}

export const SAMPLING = {
  GridSample: gridSample,
  RoiAlign: roiAlign,
  Col2Im: col2Im,
  Einsum: einsum,
};
