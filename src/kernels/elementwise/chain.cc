#include "kernels/elementwise/chain.h"

#include <algorithm>
#include <array>

#include "kernels/elementwise/vector_loops.h"
#include "kernels/simd.h"

namespace siskin {
namespace {

constexpr size_t kBlockFloats = 2048;
/// A link frees at most two results, so no more than half of them are alive at once.
constexpr size_t kMaxTemporaries = Chain::kMaxLength / 2 + 1;
/// Not a multiple of 4 kB, where loads would wait for unrelated stores.
constexpr size_t kTemporaryStride = kBlockFloats + 80;

}  // namespace

bool Chain::can_hold(Op op, const Type& result) {
  return (op == Op::Unary || op == Op::Binary) && result.dtype == DType::Float32;
}

[[clang::minsize]] Chain::Chain(const Type& result) {
  for (const Dim dim : *result.shape) sizes_.push_back(static_cast<size_t>(dim.value()));
}

[[clang::minsize]] Chain::Source Chain::operand(size_t input, const Type& type) {
  Sizes strides(sizes_.size());
  size_t stride = 1;
  for (size_t from_end = 1; from_end <= type.shape->size(); ++from_end) {
    const auto size = static_cast<size_t>((*type.shape)[type.shape->size() - from_end].value());
    strides[strides.size() - from_end] = size == 1 ? 0 : stride;
    stride *= size;
  }
  if (stride == product(sizes_) && input < 32) whole_operands_ |= 1U << input;
  operands_.push_back({input, std::move(strides)});
  return {Source::Kind::Operand, operands_.size() - 1};
}

[[clang::minsize]] void Chain::add(const Attrs& attrs, std::span<const Source> sources) {
  Link& link = links_.emplace_back();
  link.a = sources.front();
  link.b = sources.back();
  link.is_binary = attrs.op() == Op::Binary;
  if (link.is_binary) {
    link.binary = attrs.as<op::Binary>().kind;
  } else {
    link.unary = attrs.as<op::Unary>();
  }
  nanoseconds_ +=
      link.is_binary ? binary_nanoseconds(link.binary) : unary_nanoseconds(link.unary.kind);
}

void Chain::finish() {
  merge_axes();
  assign_temporaries();
}

/// Leaves the fewest axes that tell the operands' broadcasting apart, and at least two.
[[clang::minsize]] void Chain::merge_axes() {
  size_t kept = 0;
  for (size_t axis = 0; axis < sizes_.size(); ++axis) {
    const size_t size = sizes_[axis];
    if (size == 1) continue;
    const bool joins = kept > 0 && std::ranges::all_of(operands_, [&](const Operand& operand) {
                         return operand.strides[kept - 1] == operand.strides[axis] * size;
                       });
    if (!joins) ++kept;
    sizes_[kept - 1] = joins ? sizes_[kept - 1] * size : size;
    for (Operand& operand : operands_) operand.strides[kept - 1] = operand.strides[axis];
  }
  const size_t missing = kept < 2 ? 2 - kept : 0;
  sizes_.resize(kept);
  sizes_.insert(sizes_.begin(), missing, 1);
  for (Operand& operand : operands_) {
    operand.strides.resize(kept);
    operand.strides.insert(operand.strides.begin(), missing, 1);
  }
}

[[clang::minsize]] void Chain::assign_temporaries() {
  std::array<size_t, kMaxLength> last_read{};
  for (size_t i = 0; i < links_.size(); ++i) {
    for (const Source source : {links_[i].a, links_[i].b}) {
      if (source.kind == Source::Kind::Result) last_read[source.index] = i;
    }
  }
  std::array<size_t, kMaxLength> busy_until{};
  for (size_t i = 0; i < links_.size(); ++i) {
    size_t& temporary = links_[i].temporary;
    while (busy_until[temporary] > i) ++temporary;
    busy_until[temporary] = last_read[i];
    assert(temporary < kMaxTemporaries);
  }
}

[[clang::minsize]] std::optional<Chain::Simple> Chain::as_simple(size_t channels) const {
  Simple simple;
  Source last = head();
  for (size_t i = 0; i < links_.size(); last = result(i++)) {
    const Link& link = links_[i];
    if (simple.slopes || simple.clamp || (link.a != last && link.b != last)) return std::nullopt;
    if (!link.is_binary) {
      if (link.unary.kind != UnaryKind::Clamp) return std::nullopt;
      simple.clamp = link.unary;
      continue;
    }
    const Source other = link.a == last ? link.b : link.a;
    if (other.kind != Source::Kind::Operand) return std::nullopt;
    const Operand& operand = operands_[other.index];
    Sizes by_channel(sizes_.size());
    by_channel.back() = 1;
    if (link.binary == BinaryKind::Add && i == 0 && operand.input < 32 &&
        (whole_operands_ >> operand.input & 1) != 0) {
      simple.residual = operand.input;
    } else if (link.binary == BinaryKind::PRelu && link.a == last && sizes_.back() == channels &&
               operand.strides == by_channel) {
      simple.slopes = operand.input;
    } else {
      return std::nullopt;
    }
  }
  return simple;
}

void Chain::apply(const Frame& frame, size_t first, size_t count) const {
  const size_t width = sizes_.back();
  // In a loop's body, the divisions below would cost as much as the work.
  if (count > 0 && first + count <= std::min(width, kBlockFloats))
    return apply_block(frame, first, 1, width, count);
  while (count > 0) {
    const size_t column = first % width;
    const size_t rows = column == 0 ? count / width : 0;
    const size_t columns = std::min(count, width - column);
    apply(frame, first, std::max<size_t>(rows, 1), 0, columns);
    first += std::max<size_t>(rows, 1) * columns;
    count -= std::max<size_t>(rows, 1) * columns;
  }
}

void Chain::apply(const Frame& frame, size_t first, size_t rows, size_t stride,
                  size_t columns) const {
  if (columns == stride) return apply(frame, first, rows * columns);
  const size_t width = sizes_.back();
  const size_t height = sizes_[sizes_.size() - 2];
  if (stride == 0) stride = width;
  while (rows > 0) {
    // Within a block, every operand moves by a constant step from row to row.
    const size_t even = stride == width ? height - first / width % height
                                        : divide_up(width - first % width, stride);
    const size_t block_rows = std::min({rows, even, std::max<size_t>(kBlockFloats / columns, 1)});
    for (size_t done = 0; done < columns; done += kBlockFloats) {
      apply_block(frame, first + done, block_rows, stride, std::min(kBlockFloats, columns - done));
    }
    first += block_rows * stride;
    rows -= block_rows;
  }
}

void Chain::apply_block(const Frame& frame, size_t first, size_t rows, size_t stride,
                        size_t columns) const {
  alignas(64) float temporaries[kMaxTemporaries * kTemporaryStride];
  float* const out = frame.out<float>() + first;
  const auto locate = [&](Source source) -> BlockOperand {
    if (source.kind == Source::Kind::Head) return {out, stride};
    if (source.kind == Source::Kind::Result) {
      return {temporaries + links_[source.index].temporary * kTemporaryStride, columns};
    }
    const Operand& operand = operands_[source.index];
    const float* data = frame.in<float>(operand.input);
    for (size_t axis = sizes_.size(), rest = first; rest > 0; rest /= sizes_[axis]) {
      --axis;
      data += rest % sizes_[axis] * operand.strides[axis];
    }
    const size_t step = operand.strides.back();
    return {data, stride == sizes_.back() ? operand.strides[sizes_.size() - 2] : stride * step,
            step == 0};
  };
  for (const Link& link : links_) {
    const Block block =
        &link == &links_.back()
            ? Block{rows, columns, out, stride}
            : Block{rows, columns, temporaries + link.temporary * kTemporaryStride, columns};
    if (link.is_binary) {
      apply_binary(link.binary, block, locate(link.a), locate(link.b));
    } else {
      apply_unary(link.unary, block, locate(link.a));
    }
  }
}

void add_chain_phase(TaskBuilder& b) {
  constexpr size_t kItemFloats = 256;
  const size_t count = b.output_count();
  b.parallel(divide_up(count, kItemFloats),
             kItemFloats * (b.epilogue->nanoseconds_per_element() + 0.05),
             [count, chain = b.epilogue](const Frame& frame, size_t begin, size_t end) {
               chain->apply(frame, begin * kItemFloats,
                            std::min(count, end * kItemFloats) - begin * kItemFloats);
             });
}

void prepare_chain(TaskBuilder& b) {
  b.task.kernel = "elementwise chain";
  b.task.in_place = b.epilogue->whole_operands();
  add_chain_phase(b);
}

[[clang::minsize]] void prepare_single_chain(TaskBuilder& b) {
  auto chain = std::make_shared<Chain>(b.output());
  std::array<Chain::Source, 2> sources;
  for (size_t i = 0; i < b.input_count(); ++i) sources[i] = chain->operand(i, b.input(i));
  chain->add(b.attrs(), std::span(sources).first(b.input_count()));
  chain->finish();
  b.epilogue = std::move(chain);
  prepare_chain(b);
}

}  // namespace siskin
