#include "base/error.h"
#include "graph/axes.h"
#include "graph/ops/indexing.h"
#include "operators/formulas.h"
#include "operators/webnn/borrowed.h"
#include "operators/webnn/checks.h"
#include "operators/webnn/dialect.h"

namespace siskin::webnn {
namespace {

/// A list of sizes. An entry of -2 - n is a named dimension: axis n of the node's next operand,
/// from `first` on.
Value sizes_of(Builder& b, BoundNode& node, const char* attribute, size_t first = 1) {
  Values sizes{b.ints({})};
  for (const int64_t size : node.ints(attribute)) {
    sizes.push_back(size < -1 ? b.dim_of(node.input(first++), -2 - size) : b.ints({size}));
  }
  return b.concat(sizes, 0);
}

Value all_of(Builder& b, Value flags) {
  Value all = b.integer(1);
  for (int64_t i = 0; i < flags.type().count().value_or(0); ++i) {
    all = all * b.cast(b.gather(flags, b.integer(i)), DType::Int64);
  }
  return b.cast(all, DType::Bool);
}

Value reshape(Builder& b, BoundNode& node) {
  return b.reshape(node.input(0), sizes_of(b, node, "newShape"));
}

Value expand(Builder& b, BoundNode& node) {
  const Value sizes = sizes_of(b, node, "newShape");
  const Value y = b.broadcast(node.input(0), sizes);
  return ensure_shape(b, y, sizes.type().elements.value_or(Shape()), "the result");
}

Value dimension(Builder& b, BoundNode& node) {
  return b.cast(b.reshape(b.dim_of(node.input(0), node.integer("axis")), Ints{}), DType::Int32);
}

Value slice(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value starts = b.ints(node.ints("starts"));
  const Value ends = starts + sizes_of(b, node, "sizes");
  if (x.rank() == 0) return x;
  const Value fits = all_of(b, b.compare(CompareKind::LessOrEqual, ends, b.shape_of(x)));
  const Value steps = node.has("strides") ? b.ints(node.ints("strides")) : Value();
  return ensure(b, b.add(op::Slice{}, {x, starts, ends, {}, steps}), fits,
                format("the slice must lie inside {}", {to_string(x.type())}));
}

Value split(Builder& b, BoundNode& node) {
  const Value axis = b.ints({node.integer("axis", 0)});
  const Value total = b.gather(b.shape_of(node.input(0)), axis);
  // A count of equal parts is that of the outputs.
  node.ignore("parts");
  Values lengths(node.output_count(), total / static_cast<double>(node.output_count()));
  if (const Ints& given = node.ints("splits"); !given.empty()) {
    lengths.clear();
    for (const int64_t length : given) lengths.push_back(b.ints({length}));
  }
  return node.set_outputs(split_into(b, node.input(0), axis, lengths));
}

Value stack(Builder& b, BoundNode& node) {
  const int64_t axis = node.integer("axis");
  Values parts = node.inputs_from(0);
  for (Value& part : parts) part = b.unsqueeze(part, {axis});
  return b.concat(parts, axis);
}

Value pad(Builder& b, BoundNode& node) {
  Value x = node.input(0);
  const op::Pad attrs{
      static_cast<PadMode>(node.choice("mode", "constant reflection edge wrap symmetric"))};
  const Value before = b.ints(node.ints("beginningPadding"));
  const Value after = b.ints(node.ints("endingPadding"));
  const Value fill = b.constant(node.tensor("value"));
  if (x.rank() == 0) return x;
  if (attrs.mode == PadMode::Reflect) {
    for (const Value side : {before, after}) {
      x = ensure(b, x, all_of(b, b.less(side, b.shape_of(x))),
                 "a reflection must be shorter than its axis");
    }
  }
  return b.add(attrs, {x, b.concat({before, after}, 0), fill});
}

Value reverse(Builder& b, BoundNode& node) {
  Value x = node.input(0);
  const Ints axes =
      node.has("axes") ? node.ints("axes") : count_from(0, static_cast<int64_t>(node.rank(x)));
  for (const int64_t axis : axes) x = reverse_axis(b, x, axis);
  return x;
}

Value repeat(Builder& b, BoundNode& node) {
  const Ints& counts = node.ints("repetitions");
  return tile(b, node.input(0), b.ints(counts), counts.size());
}

Value triangular(Builder& b, BoundNode& node) {
  return Borrowed(node).lower(b, {node.input(0), b.integer(node.integer("diagonal", 0))});
}

enum class Indexing : uint8_t { Slices, Elements, Tuples };

/// A gather or a scatter. WebNN clamps an index that is out of range, where ONNX fails.
Value at_indices(Builder& b, BoundNode& node) {
  const auto indexing = node.variant<Indexing>();
  Values operands = node.inputs_from(0);
  const Value x = node.input(0);
  Value indices = b.cast(node.input(1), DType::Int64);
  Value sizes;
  if (indexing == Indexing::Tuples) {
    sizes = b.add(op::Slice{}, {b.shape_of(x), b.ints({0}), b.dim_of(indices, -1)});
  } else {
    const int64_t axis = node.integer("axis", 0);
    sizes = b.reshape(b.dim_of(x, axis), Ints{});
    if (indexing == Indexing::Elements && x.rank()) {
      Shape shape = *x.type().shape;
      shape[resolve_axis(axis, shape.size())] = Dim::unknown();
      indices = ensure_shape(b, indices, shape, "indices");
    }
  }
  operands[1] = b.max(b.min(indices, sizes - 1), 0 - sizes);
  return Borrowed(node).lower(b, operands);
}

Value scatter(Builder& b, BoundNode& node) {
  const Value updates = node.input(1);
  const Value shape =
      node.has("shape") ? sizes_of(b, node, "shape", 2) : b.cast(node.input(2), DType::Int64);
  const Value zeros = b.broadcast(b.scalar(0, updates.dtype()), shape);
  return b.add(op::ScatterND{ScatterKind::Add}, {zeros, node.input(0), updates});
}

constexpr Operator kTable[] = {
    {"concat", as_in_onnx},
    {"dimension", dimension},
    {"expand", expand},
    {"gather", at_indices, Indexing::Slices},
    {"gatherElements", at_indices, Indexing::Elements},
    {"gatherND", at_indices, Indexing::Tuples},
    {"pad", pad},
    {"reshape", reshape},
    {"reverse", reverse},
    {"scatter", scatter},
    {"scatterElements", at_indices, Indexing::Elements},
    {"scatterND", at_indices, Indexing::Tuples},
    {"slice", slice},
    {"split", split},
    {"stack", stack},
    {"tile", repeat},
    {"transpose", as_in_onnx},
    {"triangular", triangular},
};

}  // namespace

constinit const Operators kMovement = kTable;

}  // namespace siskin::webnn
