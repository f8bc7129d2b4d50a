#include "kernels/elementwise/wide_blocks.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

/// Integers are computed unsigned, because a product may wrap where the sum does not.
template <class T, class Arithmetic>
void count_up(DType dtype, const Frame& frame, const Tile& tile) {
  T start;
  T step;
  read_block(dtype, frame.in(0), 0, std::span(&start, 1));
  read_block(dtype, frame.in(2), 0, std::span(&step, 1));
  std::array<T, kGenericBlock> block;
  for (size_t i = 0; i < tile.columns.size; ++i) {
    const auto index = static_cast<Arithmetic>(tile.first_column + i);
    block[i] =
        static_cast<T>(static_cast<Arithmetic>(start) + index * static_cast<Arithmetic>(step));
  }
  write_block(dtype, frame.out(), tile.first_column, std::span(block).first(tile.columns.size));
}

}  // namespace

[[clang::minsize]] void prepare_iota(TaskBuilder& b) {
  b.task.kernel = "iota";
  const DType dtype = b.output().dtype;
  const auto count = is_float(dtype) ? count_up<double, double> : count_up<int64_t, uint64_t>;
  for_each_tile(b, Tiling({{b.output_count()}}, kGenericBlock), 2,
                [=](const Frame& frame, const Tile& tile) { count(dtype, frame, tile); });
  serialize_if_below_a_byte(b);
}

}  // namespace siskin::kernels
