#include "graph/axes.h"
#include "graph/ops/ordering.h"
#include "kernels/ordering/few_best.h"
#include "kernels/ordering/sorter.h"
#include "kernels/registry.h"
#include "kernels/simd_memory.h"

namespace siskin::kernels {

[[clang::minsize]] void prepare_top_k(TaskBuilder& b) {
  b.task.kernel = "top_k";
  const auto& attrs = b.attrs<op::TopK>();
  const size_t axis = resolve_axis(attrs.axis, b.shape(0).size());
  const AroundAxis lines(b.shape(0), axis);
  const size_t k = b.output_shape()[axis];
  if (few_best_pays(b.input(0).dtype, lines, k)) return add_few_best(b, lines, k, attrs.largest);
  const Sorter sorter(b, lines, k, attrs.largest);
  const size_t unit = size_of(b.output().dtype);
  for_each_tile(b, Tiling({{lines.outer * lines.inner}, {k}}), 3,
                [=](const Frame& frame, const Tile& tile) {
                  for (size_t row = 0; row < tile.rows.size; ++row) {
                    const size_t line = tile.first_row + row;
                    const size_t outer = line / lines.inner;
                    const size_t inner = line % lines.inner;
                    for (size_t i = 0; i < tile.columns.size; ++i) {
                      const size_t rank = tile.first_column + i;
                      const uint32_t place = sorter.sorted(frame, line)[rank].place;
                      const size_t from = (outer * lines.length + place) * lines.inner + inner;
                      const size_t to = (outer * k + rank) * lines.inner + inner;
                      simd::copy_bytes(frame.out() + to * unit, frame.in(0) + from * unit, unit);
                      frame.out<int64_t>(1)[to] = place;
                    }
                  }
                });
}

}  // namespace siskin::kernels
