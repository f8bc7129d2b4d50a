#include <cmath>

#include "base/error.h"
#include "graph/ops/classical.h"
#include "graph/ops/indexing.h"
#include "graph/ops/ordering.h"
#include "graph/ops/values.h"
#include "operators/formulas.h"
#include "operators/host_calls.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/ml/scores.h"

namespace siskin::onnx::ml {
namespace {

using ContainerKind = op::Container::Kind;

Value required(Builder& b, const BoundNode& node, std::initializer_list<const char*> attributes) {
  const Value value = first_of(b, node, attributes);
  if (!value) invalid_model("the attribute \"{}\" or its like is missing", {*attributes.begin()});
  return value;
}

/// Each element's place among the constant `keys`, or their number.
Value find(Builder& b, Value x, Value keys) {
  Tensor table = *keys.type().constant();
  table.shape = {static_cast<int64_t>(table.count()), 1};
  if (is_float(table.dtype)) {
    // Finding compares bits, so each of zero and NaN is given one pattern.
    std::vector<double> numbers = table.to_doubles();
    for (double& number : numbers) number = std::isnan(number) ? NAN : number == 0 ? 0 : number;
    table = Tensor::from_doubles(table.dtype, table.shape, numbers);
    const Value zero = b.scalar(0, x.dtype());
    x = b.select(is_nan(b, x), b.scalar(NAN, x.dtype()), b.select(b.equal(x, zero), zero, x));
  }
  return b.add(op::Find{}, {b.unsqueeze(x, {-1}), b.constant(table)});
}

Value scaler(Builder& b, BoundNode& node) {
  Value x = node.input(0);
  if (x.dtype() != DType::Float64) x = b.cast(x, DType::Float32);
  if (const Value offset = first_of(b, node, {"offset"})) x = x - b.cast(offset, x.dtype());
  if (const Value scale = first_of(b, node, {"scale"})) x = x * b.cast(scale, x.dtype());
  return b.cast(x, DType::Float32);
}

Value normalizer(Builder& b, BoundNode& node) {
  const Value x = b.cast(node.input(0), DType::Float32);
  const size_t kind = node.choice("norm", "MAX L1 L2");
  const Value terms = kind == 0 ? x : kind == 1 ? b.unary(UnaryKind::Abs, x) : x * x;
  Value norm = b.reduce(kind == 0 ? ReduceKind::Max : ReduceKind::Sum, terms, {-1});
  if (kind == 2) norm = square_root(b, norm);
  return x / b.select(b.cast(norm, DType::Bool), norm, b.scalar(1, DType::Float32));
}

Value imputer(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const float number = node.number("replaced_value_float", 0);
  const Value integer = b.integer(node.integer("replaced_value_int64", 0));
  const Value fill = required(b, node, {"imputed_value_floats", "imputed_value_int64s"});
  const Value replaced =
      is_float(x.dtype()) ? b.scalar(number, x.dtype()) : b.cast(integer, x.dtype());
  const Value is_missing =
      is_float(x.dtype()) && std::isnan(number) ? is_nan(b, x) : b.equal(x, replaced);
  return b.select(is_missing, b.cast(fill, x.dtype()), x);
}

Value binarizer(Builder& b, BoundNode& node) {
  const Value x = node.input(0);
  const Value wide = is_float(x.dtype()) ? x : b.cast(x, DType::Float64);
  return b.cast(b.less(b.scalar(node.number("threshold", 0), wide.dtype()), wide), x.dtype());
}

Value one_hot(Builder& b, BoundNode& node) {
  const Value categories = required(b, node, {"cats_int64s", "cats_strings"});
  const Value all = count_to(b, b.dim_of(categories, 0));
  const Value x = node.input(0);
  Value places = find(b, x.dtype() == DType::String ? x : b.cast(x, DType::Int64), categories);
  // An unknown category is then out of range.
  if (!node.flag("zeros", true)) places = b.gather(all, places);
  return b.cast(b.equal(b.unsqueeze(places, {-1}), all), DType::Float32);
}

Value translate(Builder& b, BoundNode& node, Value keys, Value values) {
  if (keys.type().count() != values.type().count())
    invalid_model("its keys and values differ in number");
  const DType dtype = values.dtype();
  const Value text = node.constant(b, "default_string");
  const Value integer = b.integer(node.integer("default_int64", -1));
  const Value number = b.scalar(node.number("default_float", -0.0f), DType::Float32);
  const std::string unused = "_Unused";
  Value fallback = first_of(b, node, {"default_tensor"});
  if (!fallback && dtype == DType::String) fallback = text ? text : string_list(b, {&unused, 1});
  if (!fallback) fallback = b.cast(is_float(dtype) ? number : integer, dtype);
  return b.gather(b.concat({values, b.reshape(fallback, Ints{1})}, 0),
                  find(b, node.input(0), keys));
}

/// From strings to integers or back, as the input's type says.
Value translate_either_way(Builder& b, BoundNode& node, Value texts, Value integers) {
  if (node.input(0).dtype() != DType::String) std::swap(texts, integers);
  return translate(b, node, texts, integers);
}

Value label_encoder(Builder& b, BoundNode& node) {
  if (node.version() < 2) {
    const Value classes = required(b, node, {"classes_strings"});
    return translate_either_way(b, node, classes, b.ints(count_from(0, *classes.type().count())));
  }
  const Value keys =
      required(b, node, {"keys_int64s", "keys_strings", "keys_floats", "keys_tensor"});
  return translate(
      b, node, keys,
      required(b, node, {"values_int64s", "values_strings", "values_floats", "values_tensor"}));
}

Value category_mapper(Builder& b, BoundNode& node) {
  const Value texts = required(b, node, {"cats_strings"});
  return translate_either_way(b, node, texts, required(b, node, {"cats_int64s"}));
}

Value extract_features(Builder& b, BoundNode& node) {
  const Value picked = b.gather(node.input(0), b.reshape(node.input(1), Ints{-1}), -1);
  // A vector becomes a row.
  return b.broadcast(picked, b.ints({1, 1}));
}

Value join_features(Builder& b, BoundNode& node) {
  const Ints& widths = node.ints("inputdimensions");
  if (widths.size() != node.input_count()) invalid_model("it needs a dimension for each input");
  Values parts;
  for (const Value input : node.inputs_from(0)) {
    const Value rows = flatten(b, b.broadcast(b.cast(input, DType::Float32), b.ints({1, 1})), 1);
    const Value missing = b.ints({widths[parts.size()]}) - b.dim_of(rows, 1);
    parts.push_back(b.add(op::Pad{}, {rows, b.concat({b.ints({0, 0, 0}), missing}, 0)}));
  }
  return b.concat(parts, 1);
}

Value part_of_map(Builder& b, BoundNode& node, ContainerKind part, DType keys = DType::Int64) {
  return b.add(op::Container{part, keys}, {node.input(0)});
}

/// A row with the values in these columns, and zeros or empty strings between them. Those in
/// column `width` are dropped.
Value spread_row(Builder& b, Value values, Value columns, int64_t width) {
  const Value zeros = b.broadcast(b.scalar(0, values.dtype()), b.ints({checked_add(width, 1)}));
  return b.unsqueeze(b.slice(b.add(op::ScatterElements{}, {zeros, columns, values}), 0, 0, width),
                     {0});
}

Value vectorize_map(Builder& b, BoundNode& node) {
  const Value vocabulary = required(b, node, {"string_vocabulary", "int64_vocabulary"});
  const Value keys = part_of_map(b, node, ContainerKind::Keys, vocabulary.dtype());
  return spread_row(b, part_of_map(b, node, ContainerKind::Values), find(b, keys, vocabulary),
                    *vocabulary.type().count());
}

Value cast_map(Builder& b, BoundNode& node) {
  constexpr DType kTypes[] = {DType::Float32, DType::String, DType::Int64};
  const Value keys = part_of_map(b, node, ContainerKind::Keys);
  const Value values = cast_any(b, part_of_map(b, node, ContainerKind::Values),
                                kTypes[node.choice("cast_to", "TO_FLOAT TO_STRING TO_INT64")]);
  const int64_t width = node.integer("max_map", 1);
  if (node.choice("map_form", "DENSE SPARSE") == 1) {
    // A negative key would count from the end, so it is put out of range.
    const Value columns =
        b.select(b.less(keys, b.integer(0)), b.integer(INT64_MAX), b.min(keys, b.integer(width)));
    return spread_row(b, values, columns, width);
  }
  const Value order = b.add_all(op::TopK{.largest = false}, {keys, b.shape_of(keys)})[1];
  return b.unsqueeze(b.gather(values, order), {0});
}

Value zip_map(Builder& b, BoundNode& node) {
  const Value labels = class_labels(b, node, "classlabels_int64s");
  return b.add(op::Container{ContainerKind::Map}, {labels, feature_rows(b, node)});
}

constexpr Operator kTable[] = {
    {"ArrayFeatureExtractor", extract_features},
    {"Binarizer", binarizer},
    {"CastMap", cast_map},
    {"CategoryMapper", category_mapper},
    {"DictVectorizer", vectorize_map},
    {"FeatureVectorizer", join_features},
    {"Imputer", imputer},
    {"LabelEncoder", label_encoder},
    {"Normalizer", normalizer},
    {"OneHotEncoder", one_hot},
    {"Scaler", scaler},
    {"ZipMap", zip_map},
};

}  // namespace
}  // namespace siskin::onnx::ml

constinit const siskin::Operators siskin::onnx::kMlFeatures = ml::kTable;
