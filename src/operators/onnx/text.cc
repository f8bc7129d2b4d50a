#include <algorithm>

#include "base/error.h"
#include "graph/ops/classical.h"
#include "graph/ops/indexing.h"
#include "operators/formulas.h"
#include "operators/host_calls.h"
#include "operators/onnx/dialect.h"

namespace siskin::onnx {
namespace {

Value strings(BoundNode& node, size_t index) {
  const Value x = node.input(index);
  if (x.dtype() != DType::String) invalid_model("it needs strings, not {}", {to_string(x.type())});
  return x;
}

/// The host is given every attribute, so those that it would overlook are reported here.
void expect_only(const BoundNode& node, std::initializer_list<std::string_view> known) {
  for (const SourceAttribute& attribute : node.source().attributes) {
    if (!std::ranges::contains(known, attribute.name)) {
      node.lacks(format("the attribute \"{}\"", {attribute.name}));
    }
  }
}

Value concat(Builder& b, BoundNode& node) {
  const Value x = b.broadcast(strings(node, 0), b.shape_of(strings(node, 1)));
  return map_on_host(b, "concat", {x, b.broadcast(node.input(1), b.shape_of(x))}, DType::String);
}

Value full_match(Builder& b, BoundNode& node) {
  expect_only(node, {"pattern"});
  std::ignore = node.text("pattern");
  return map_on_host(b, "match", {strings(node, 0)}, DType::Bool, &node);
}

Value split(Builder& b, BoundNode& node) {
  expect_only(node, {"delimiter", "maxsplit"});
  std::ignore = node.integer("maxsplit", 0);
  if (node.has("delimiter")) std::ignore = node.text("delimiter");
  const Value x = strings(node, 0);
  const Types types{Type(DType::String, unknown_shape(2)), Type(DType::Int64, unknown_shape(1))};
  const Values flat = call_host(b, "split", {x}, types, &node);
  node.set_output(1, b.reshape(flat[1], b.shape_of(x)));
  return b.reshape(flat[0], b.concat({b.shape_of(x), b.dim_of(flat[0], 1)}, 0));
}

Value tokenize(Builder& b, BoundNode& node) {
  expect_only(node, {"mark", "mincharnum", "pad_value", "separators", "tokenexp"});
  std::ignore = node.flag("mark");
  std::ignore = node.integer("mincharnum");
  std::ignore = node.text("pad_value");
  if (node.texts("separators").empty()) std::ignore = node.text("tokenexp");
  const Value x = strings(node, 0);
  const Value rows =
      call_host(b, "tokenize", {x}, {Type(DType::String, unknown_shape(2))}, &node)[0];
  return b.reshape(rows, b.concat({b.shape_of(x), b.dim_of(rows, 1)}, 0));
}

Value normalize(Builder& b, BoundNode& node) {
  expect_only(node, {"case_change_action", "is_case_sensitive", "locale", "stopwords"});
  std::ignore = node.choice("case_change_action", "NONE LOWER UPPER");
  std::ignore = node.flag("is_case_sensitive");
  std::ignore = node.texts("stopwords");
  const Value x = strings(node, 0);
  // Reshaping fails on anything but one row.
  const Value row = b.reshape(x, b.dim_of(x, -1));
  const Value kept =
      call_host(b, "normalize", {row}, {Type(DType::String, unknown_shape(1))}, &node)[0];
  return b.reshape(kept, b.concat({dims_of(b, x, 0, -1), b.shape_of(kept)}, 0));
}

/// For each n-gram of `x` whose items lie `step` apart, its row in `pool`, or the number of rows.
Value find_ngrams(Builder& b, Value x, const Tensor& pool, int64_t step) {
  const int64_t reach = (pool.shape[1] - 1) * step;
  const Value starts = count_to(b, b.dim_of(x, -1) - static_cast<double>(reach));
  const Value offsets = count_to(b, b.integer(pool.shape[1])) * static_cast<double>(step);
  return b.add(op::Find{}, {b.gather(x, b.unsqueeze(starts, {1}) + offsets, -1), b.constant(pool)});
}

Value tf_idf(Builder& b, BoundNode& node) {
  constexpr size_t kMostPasses = 1024;
  const Value given = node.input(0);
  const bool has_strings = given.dtype() == DType::String;
  const Value x = has_strings ? given : b.cast(given, DType::Int64);
  node.ignore(has_strings ? "pool_int64s" : "pool_strings");
  const Tensor pool =
      *(has_strings ? string_list(b, node.texts("pool_strings")) : b.ints(node.ints("pool_int64s")))
           .type()
           .constant();
  const Ints& columns = node.ints("ngram_indexes");
  Ints starts = node.ints("ngram_counts");
  starts.push_back(pool.shape[0]);
  const int64_t skips = node.integer("max_skip_count");
  const int64_t shortest = node.integer("min_gram_length");
  const int64_t longest = node.integer("max_gram_length");
  if (columns.empty() || std::ranges::min(columns) < 0 || starts[0] < 0 ||
      !std::ranges::is_sorted(starts) || skips < 0) {
    invalid_model("its pool is inconsistent");
  }
  // What is not in the pool is counted in a column past the last.
  const int64_t width = checked_add(std::ranges::max(columns), 1);

  Values found;
  std::span<const int64_t> rest = columns;
  for (size_t n = 1; n < starts.size(); ++n) {
    const auto items = static_cast<size_t>(starts[n] - starts[n - 1]);
    if (items % n != 0 || items / n > rest.size()) invalid_model("its pool is inconsistent");
    Ints own(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(items / n));
    rest = rest.subspan(own.size());
    const auto length = static_cast<int64_t>(n);
    if (own.empty() || length < shortest || length > longest) continue;
    const Tensor ngrams = Tensor::allocate(pool.dtype, {std::ssize(own), length});
    std::copy_n(&pool.bytes()[byte_size(pool.dtype, starts[n - 1])], ngrams.bytes().size(),
                ngrams.buffer->data());
    own.push_back(width);
    const Value column_of = b.ints(own);
    for (int64_t skip = 0; skip <= (n == 1 ? 0 : skips); ++skip) {
      if (found.size() == kMostPasses) node.lacks("so many lengths and skips");
      found.push_back(b.gather(column_of, find_ngrams(b, x, ngrams, skip + 1)));
    }
  }

  const Value shape = b.concat({dims_of(b, x, 0, -1), b.ints({checked_add(width, 1)})}, 0);
  Value counts = b.broadcast(b.scalar(0, DType::Float32), shape);
  if (!found.empty()) {
    const Value places = b.concat(found, -1);
    counts = b.add(op::ScatterElements{-1, ScatterKind::Add},
                   {counts, places, b.broadcast(b.scalar(1, DType::Float32), b.shape_of(places))});
  }
  counts = b.slice(counts, -1, 0, width);
  const size_t mode = node.choice("mode", "TF IDF TFIDF");
  const Floats& weights = node.floats("weights");
  if (mode == 1) counts = b.clamp(counts, 0, 1);
  if (mode == 0 || weights.empty()) return counts;
  return counts * b.slice(float_list(b, weights), 0, 0, width);
}

constexpr Operator kTable[] = {
    {"RegexFullMatch", full_match}, {"StringConcat", concat},    {"StringNormalizer", normalize},
    {"StringSplit", split},         {"TfIdfVectorizer", tf_idf},
};

constexpr Operator kMicrosoftTable[] = {{"Tokenizer", tokenize}};

}  // namespace

constinit const Operators kText = kTable;
constinit const Operators kMicrosoftText = kMicrosoftTable;

}  // namespace siskin::onnx
