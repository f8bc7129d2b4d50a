#include "base/error.h"
#include "graph/ops/indexing.h"
#include "graph/ops/numeric.h"
#include "graph/ops/ordering.h"
#include "operators/formulas.h"
#include "operators/host_calls.h"
#include "operators/quantization.h"
#include "operators/tflite/dialect.h"
#include "operators/tflite/fingerprint.h"
#include "operators/tflite/operands.h"

namespace siskin::tflite {
namespace {

Value embedding_lookup(Builder& b, BoundNode& node) {
  const Value ids = node.input(0);
  const Value rows = b.gather(node.input(1), ids);
  const auto& quantization = node.declared_input(1).quantization;
  if (!is_float(node.declared_output(0).dtype)) return rows;
  if (!quantization) return as_declared(b, node, rows);
  // Only the rows that are read become floats. TFLite takes all their zero points as 0.
  Value scale = float_list(b, quantization->scales);
  if (quantization->scales.size() > 1) scale = b.gather(scale, ids);
  return as_declared(b, node, dequantize(b, {.stored = rows, .scale = scale}));
}

/// (ids[N], places[N, R], shape[R], weights[N], table) combines the rows whose places differ only
/// on the last axis.
Value embedding_lookup_sparse(Builder& b, BoundNode& node) {
  const Value rows = b.gather(node.input(4), node.input(0));
  const Value weights = along_axis(b, node.input(3), rows, 0);
  const Value tuples = b.slice(node.input(1), 1, 0, -1);
  const Value bags = b.slice(list_input(b, node, 2), 0, 0, -1);
  const auto sum = [&](Value terms) {
    const Value shape = b.concat({bags, dims_of(b, terms, 1)}, 0);
    const Value zeros = b.broadcast(b.scalar(0, terms.dtype()), shape);
    return b.add(op::ScatterND{ScatterKind::Add}, {zeros, tuples, terms});
  };
  const Value total = sum(rows * weights);
  const int64_t combiner = node.integer("combiner", 0);
  if (combiner == 0) return total;
  const Value divisor = combiner == 1 ? sum(weights) : square_root(b, sum(weights * weights));
  const Value counts = sum(b.broadcast(b.integer(1), b.shape_of(weights)));
  return b.select(b.equal(counts, b.integer(0)), total, total / divisor);
}

/// Gives the values of the wanted keys, and whether each was found.
Values look_up(Builder& b, Value wanted, Value keys, Value values, Value absent) {
  const Value matches = b.equal(b.unsqueeze(wanted, {-1}), keys);
  const Value found = b.reduce(ReduceKind::Max, matches, {-1}, false);
  const Value place = arg_reduce(b, ReduceKind::Max, b.cast(matches, DType::UInt8), -1, false);
  const Value rows =
      b.concat({values, b.broadcast(absent, b.concat({b.ints({1}), dims_of(b, values, 1)}, 0))}, 0);
  return {b.gather(rows, b.select(found, place, b.integer(-1))), found};
}

Value hashtable_lookup(Builder& b, BoundNode& node) {
  const Value values = node.input(2);
  const Values results =
      look_up(b, node.input(0), node.input(1), values, b.scalar(0, values.dtype()));
  return node.set_outputs({results[0], as_declared(b, node, results[1], 1)});
}

// The reader puts a table's keys and values in the place of its handle.

Value hashtable_find(Builder& b, BoundNode& node) {
  const Value absent = b.gather(b.reshape(node.input(3), Ints{-1}), b.integer(0));
  return look_up(b, node.input(2), node.input(0), node.input(1), absent)[0];
}

Value hashtable_size(Builder& b, BoundNode& node) {
  node.optional_input(1);
  // A key that is listed twice counts once.
  return b.add_all(op::Unique{}, {node.input(0)})[3];
}

/// Each seed gives one bit: the sign of the weighted sum of its hashes with each row of the input.
Value lsh_projection(Builder& b, BoundNode& node) {
  const Value seeds = node.input(0);
  if (node.input(1).dtype() == DType::String) node.lacks("strings");
  const auto bytes_of = [&](Value x, int64_t axis) {
    return flatten(b, b.add(op::Bitcast{DType::UInt8}, {x}), axis);
  };
  const Value heads = b.unsqueeze(bytes_of(seeds, 2), {1});
  const Value rows = bytes_of(node.input(1), 1);
  const Value grid = b.concat({b.dim_of(heads, 0), b.dim_of(rows, 0), b.ints({1})}, 0);
  const Value keys = b.concat({b.broadcast(heads, grid), b.broadcast(rows, grid)}, 2);
  Value terms = b.cast(b.cast(fingerprint(b, keys), DType::Int64), DType::Float64);
  if (const Value weights = node.optional_input(2)) terms = terms * b.cast(weights, DType::Float64);
  const Value sums = b.reduce(ReduceKind::Sum, terms, {1}, false);
  const Value bits = b.cast(b.less(b.scalar(0, DType::Float64), sums), DType::Int32);

  const int64_t type = node.integer("type", 0);
  if (type == 2) return bits;
  if (type != 1) invalid_model("it is neither sparse nor dense");
  // Each row of seeds gives one number: the row's own, followed by its bits.
  const Value width = b.cast(b.dim_of(seeds, 1), DType::Int32);
  const auto counted = [&](int64_t axis) {
    return b.cast(count_to(b, b.dim_of(seeds, axis)), DType::Int32);
  };
  const Value placed =
      b.binary(BinaryKind::ShiftLeft, b.reshape(bits, b.shape_of(seeds)), width - 1 - counted(1));
  return b.reduce(ReduceKind::Sum, placed, {1}, false) +
         b.binary(BinaryKind::ShiftLeft, counted(0), width);
}

Value skip_gram(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  if (x.dtype() != DType::String) invalid_model("it needs strings, not {}", {to_string(x.type())});
  if (node.integer("ngram_size", 0) < 1) invalid_model("its n-grams have no words");
  const Value first = b.gather(b.reshape(x, Ints{-1}), b.ints({0}));
  return call_host(b, "skipGrams", {first}, {Type(DType::String, unknown_shape(1))}, &node)[0];
}

constexpr Operator kTable[] = {
    {"EMBEDDING_LOOKUP", embedding_lookup},
    {"EMBEDDING_LOOKUP_SPARSE", embedding_lookup_sparse},
    {"HASHTABLE_FIND", hashtable_find},
    {"HASHTABLE_LOOKUP", hashtable_lookup},
    {"HASHTABLE_SIZE", hashtable_size},
    {"LSH_PROJECTION", lsh_projection},
    {"SKIP_GRAM", skip_gram},
};

}  // namespace

constinit const Operators kLookups = kTable;

}  // namespace siskin::tflite
