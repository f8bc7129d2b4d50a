#include "kernels/gemm/blocking.h"

#include <algorithm>

#include "kernels/elementwise/chain.h"
#include "kernels/gemm/shallow.h"

namespace siskin::gemm {
namespace {

/// A block of weights stays in the second-level cache while all rows pass over it.
constexpr size_t kBlockFloats = 40 * 1024;
/// With few rows, each weight is used too seldom to come from there; small blocks also give the
/// threads separate weights to read.
constexpr size_t kFewRows = 4 * kRows;
constexpr size_t kFewRowsBlockFloats = 6 * 1024;
/// The results between two epilogues.
constexpr size_t kTileFloats = 2048;

size_t block_columns(const Product& product) {
  const size_t floats = product.rows <= kFewRows ? kFewRowsBlockFloats : kBlockFloats;
  // One row or two are done up to four panels at a time.
  const size_t unit = (product.rows - 1) % product.tile_rows < 2 ? 4 * kColumns : kColumns;
  const size_t most =
      std::max(floats * product.weights_per_float / (product.depth + 1) / unit, size_t{1}) * unit;
  size_t blocks = divide_up(product.columns, most);
  if (blocks > 1) blocks = round_up(blocks, size_t{2});
  return round_up(divide_up(product.columns, blocks), unit);
}

Finish finish_of(const Chain::Simple& simple, const Frame& frame, const Tile& tile,
                 size_t row_stride) {
  const op::Unary clamp = simple.clamp.value_or(op::Unary{});
  return {simple.residual ? frame.in<float>(*simple.residual) + tile.first : nullptr,
          simple.slopes ? frame.in<float>(*simple.slopes) + tile.first % row_stride : nullptr,
          simple.clamp.has_value(), clamp.alpha, clamp.beta};
}

}  // namespace

void add_product(TaskBuilder& b, const Product& product,
                 Closure<void(const Frame&, const Tile&)> multiply) {
  const size_t width = block_columns(product);
  const size_t blocks = divide_up(product.columns, width);
  const size_t item_rows = product.rows <= 2 * kRows ? product.rows : product.tile_rows;
  const size_t items_per_block = divide_up(product.rows, item_rows);
  const size_t tile_results = kTileFloats * (b.epilogue ? 1 : product.weights_per_float);
  const size_t items_per_tile = std::max<size_t>(tile_results / (width * item_rows), 1);
  const auto results = static_cast<double>(item_rows * width);
  const double epilogue_cost = b.epilogue ? b.epilogue->nanoseconds_per_element() : 0;
  b.task.flops += 2.0 * static_cast<double>(product.batches * product.rows * product.columns) *
                  static_cast<double>(product.depth);
  // Few rows cannot use the multipliers fully, and wait for the weights.
  const size_t steps = product.depth / product.weights_per_float + 4;
  const double effort =
      static_cast<double>(std::max(item_rows, kRows / 2) * width) * static_cast<double>(steps);
  b.parallel(product.batches * blocks * items_per_block,
             nanoseconds(effort) + results * epilogue_cost,
             [=, multiply = std::move(multiply), epilogue = b.epilogue](const Frame& frame,
                                                                        size_t begin, size_t end) {
               while (begin < end) {
                 const size_t block = begin / items_per_block;
                 const size_t items =
                     std::min({end - begin, (block + 1) * items_per_block - begin, items_per_tile});
                 Tile tile{};
                 tile.batch = block / blocks;
                 tile.row = begin % items_per_block * item_rows;
                 tile.rows = std::min(items * item_rows, product.rows - tile.row);
                 tile.column = block % blocks * width;
                 tile.columns = std::min(width, product.columns - tile.column);
                 tile.first = tile.batch * product.batch_stride + tile.row * product.row_stride +
                              tile.column;
                 if (product.weights_per_float == 1) tile.out = frame.out<float>() + tile.first;
                 multiply(frame, tile);
                 if (epilogue && !product.finishes)
                   epilogue->apply(frame, tile.first, tile.rows, product.row_stride, tile.columns);
                 begin += items;
               }
             });
}

void add_plain_product(TaskBuilder& b, Product product, const PanelSource& panels, size_t a_stride,
                       Closure<Factors(size_t batch)> factors_of) {
  const bool fetches = b.packed && fetching_pays(product.rows, product.columns, product.depth);
  const bool shallow = is_shallow(product.depth) && product.rows >= kRows;
  const std::optional<Chain::Simple> simple =
      shallow && b.epilogue ? b.epilogue->as_simple(product.row_stride) : std::nullopt;
  product.finishes = simple.has_value();
  b.task.kernel = shallow ? "shallow gemm" : "gemm";
  add_product(b, product,
              [=, epilogue = b.epilogue, factors_of = std::move(factors_of)](const Frame& frame,
                                                                             const Tile& tile) {
                const Factors factors = factors_of(tile.batch);
                const float* a = frame.in<float>(0) + factors.a_offset + tile.row * a_stride;
                const Panels own = panels.matrix(frame, factors.matrix).from_column(tile.column);
                const size_t stride = product.row_stride;
                if (fetches && tile.row == 0) fetch(own, tile.columns);
                const size_t left = shallow ? tile.rows % kRows : tile.rows;
                const size_t done = tile.rows - left;
                multiply_shallow(done, tile.columns, a, a_stride, own, tile.out, stride,
                                 simple ? finish_of(*simple, frame, tile, stride) : Finish{});
                multiply(left, tile.columns, a + done * a_stride, a_stride, own,
                         tile.out + done * stride, stride);
                if (simple)
                  epilogue->apply(frame, tile.first + done * stride, left, stride, tile.columns);
              });
}

}  // namespace siskin::gemm
