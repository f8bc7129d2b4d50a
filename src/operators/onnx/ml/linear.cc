
#include "base/error.h"
#include "operators/onnx/dialect.h"
#include "operators/onnx/ml/scores.h"

// Linear models, and support vector machines, which are linear in their kernels' values.

namespace siskin::onnx::ml {
namespace {

Value times_rows(Builder& b, Value x, Value rows) {
  return b.add(op::MatMul{.transpose_b = true}, {x, rows});
}

Value sum_of_last(Builder& b, Value x, bool keep_dims = true) {
  return b.reduce(ReduceKind::Sum, x, {-1}, keep_dims);
}

Value linear_scores(Builder& b, BoundNode& node, int64_t count) {
  const Value scores =
      times_rows(b, feature_rows(b, node), matrix_of(b, node, "coefficients", count));
  const Value intercepts = first_of(b, node, {"intercepts"});
  return intercepts ? scores + b.reshape(intercepts, Ints{count}) : scores;
}

Value linear_regressor(Builder& b, BoundNode& node) {
  return apply(b, post_transform(node), linear_scores(b, node, node.integer("targets", 1)));
}

Value linear_classifier(Builder& b, BoundNode& node) {
  node.ignore("multi_class");
  const Value labels = class_labels(b, node, "classlabels_ints");
  const int64_t classes = *labels.type().count();
  const int64_t intercepts = std::ssize(node.floats("intercepts"));
  if (classes != 2 || intercepts != 1) {
    const Value scores = linear_scores(b, node, classes);
    return classify(b, node, labels, scores, scores);
  }
  // The one score is the second class's.
  const Value score = linear_scores(b, node, 1);
  const Value both = b.concat({-score, score}, 1);
  const bool is_plain = post_transform(node) == Transform::None;
  return classify(b, node, labels, both, is_plain ? b.concat({1 - score, score}, 1) : both);
}

/// The kernel's value for each row and each of `count` support vectors. Without any, the rows.
Value kernel_values(Builder& b, BoundNode& node, int64_t count) {
  enum : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };
  const size_t kind = node.choice("kernel_type", "LINEAR POLY RBF SIGMOID");
  Floats parameters = node.floats("kernel_params");
  parameters.resize(3);
  const float gamma = parameters[0];
  node.ignore("support_vectors");
  if (count == 0) return feature_rows(b, node);

  // A distance that is made of products loses too much in float32.
  const DType dtype = kind == kRadial ? DType::Float64 : DType::Float32;
  const Value x = feature_rows(b, node, dtype);
  const Value vectors = b.cast(matrix_of(b, node, "support_vectors", count), dtype);
  const Value products = times_rows(b, x, vectors);
  if (kind == kLinear) return products;
  if (kind == kRadial) {
    const Value squares = sum_of_last(b, x * x) + sum_of_last(b, vectors * vectors, false);
    return b.unary(UnaryKind::Exp, b.cast(products * 2 - squares, DType::Float32) * gamma);
  }
  const Value base = products * gamma + parameters[1];
  if (kind == kSigmoid) return b.unary(UnaryKind::Tanh, base);
  return b.binary(BinaryKind::Pow, base, b.scalar(parameters[2], dtype));
}

Value svm_regressor(Builder& b, BoundNode& node) {
  const Value kernels = kernel_values(b, node, node.integer("n_supports", 0));
  Value score = times_rows(b, kernels, matrix_of(b, node, "coefficients", 1)) +
                b.slice(matrix_of(b, node, "rho", 1), 1, 0, 1);
  if (node.flag("one_class")) {
    score = b.cast(b.less(b.scalar(0, DType::Float32), score), DType::Float32) * 2 - 1;
  }
  return apply(b, post_transform(node), score);
}

/// Class probabilities [N, C] from the chances [N, C, C] that each class beats each other, by the
/// second method of Wu, Lin and Weng. It stops where LIBSVM does, which shows in the result.
Value couple(Builder& b, Value chances, Value identity, int64_t classes) {
  constexpr int64_t kMostSweeps = 100;
  const auto count = static_cast<double>(classes);
  const Value losses = b.transpose(chances, {0, 2, 1});
  const Value diagonal = sum_of_last(b, losses * losses, false);
  const Value q = identity * b.unsqueeze(diagonal, {-1}) - chances * losses;
  const auto errors_of = [&](Builder& in, Value p) {
    const Value qp = sum_of_last(in, q * in.unsqueeze(p, {1}), false);
    return sum_of_last(in, p * qp) - qp;
  };

  const Value even = b.broadcast(b.scalar(1 / count, DType::Float32), b.shape_of(diagonal));
  const Types carried{Type(DType::Int64, Shape()), even.type().with_shape(unknown_shape(2))};
  Body sweep = b.body(carried, [&](Builder& outer, const Values& before) {
    const Value worst = outer.reduce(
        ReduceKind::Max, outer.unary(UnaryKind::Abs, errors_of(outer, before[1])), {-1});
    const Value is_open =
        outer.cast(outer.less(outer.scalar(0.005 / count, DType::Float32), worst), DType::Float32);
    Body step = outer.body(carried, [&](Builder& inner, const Values& now) {
      const Value change =
          errors_of(inner, now[1]) / diagonal * inner.gather(identity, now[0]) * is_open;
      return Values{inner.scalar(1, DType::Bool),
                    (now[1] + change) / (sum_of_last(inner, change) + 1)};
    });
    const Value after = outer.loop(outer.integer(classes), {}, {before[1]}, std::move(step))[0];
    return Values{outer.cast(outer.reduce(ReduceKind::Sum, is_open, {}), DType::Bool), after};
  });
  return b.loop(b.integer(kMostSweeps), {}, {even}, std::move(sweep))[0];
}

/// The scores [N, pairs] of the first class of each pair against the second.
Value pair_scores(Builder& b, BoundNode& node, Value kernels, const Ints& sizes, int64_t total) {
  const int64_t others = std::ssize(sizes) - 1;
  const Value coefficients =
      b.reshape(matrix_of(b, node, "coefficients", others), Ints{others, total});
  Values parts;
  Ints firsts;
  Ints seconds;
  for (int64_t i = 0, start = 0; i <= others; ++i) {
    const int64_t end = start + sizes[static_cast<size_t>(i)];
    parts.push_back(
        times_rows(b, b.slice(kernels, 1, start, end), b.slice(coefficients, 1, start, end)));
    start = end;
    for (int64_t j = i + 1; j <= others; ++j) {
      firsts.push_back(i * others + j - 1);
      seconds.push_back(j * others + i);
    }
  }
  const Value shares = b.concat(parts, 1);
  return b.gather(shares, b.ints(firsts), 1) + b.gather(shares, b.ints(seconds), 1) +
         matrix_of(b, node, "rho", 1);
}

Value svm_classifier(Builder& b, BoundNode& node) {
  const Value labels = class_labels(b, node, "classlabels_ints");
  const int64_t classes = *labels.type().count();
  const Ints& sizes = node.ints("vectors_per_class");
  const Value slopes = first_of(b, node, {"prob_a"});
  const Value offsets = first_of(b, node, {"prob_b"});
  int64_t total = 0;
  for (const int64_t size : sizes) total = size < 0 || total < 0 ? -1 : checked_add(total, size);
  const Value kernels = kernel_values(b, node, total);
  if (total == 0) {
    const Value scores = times_rows(b, kernels, matrix_of(b, node, "coefficients", classes)) +
                         b.slice(matrix_of(b, node, "rho", 1), 1, 0, 1);
    return classify(b, node, labels, scores, scores);
  }
  const int64_t pairs = classes * (classes - 1) / 2;
  if (std::ssize(sizes) != classes || std::ssize(node.floats("rho")) != pairs ||
      !slopes != !offsets) {
    invalid_model("its attributes do not fit its {} classes", {classes});
  }
  const Value scores = pair_scores(b, node, kernels, sizes, total);

  // What each class gets against each other: the pair's share, the rest of it, or 0 against itself.
  Ints places(static_cast<size_t>(classes * classes), 2 * pairs);
  for (int64_t i = 0, pair = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j, ++pair) {
      places[static_cast<size_t>(i * classes + j)] = pair;
      places[static_cast<size_t>(j * classes + i)] = pairs + pair;
    }
  }
  const Value grid = b.reshape(b.ints(places), Ints{classes, classes});
  const auto tournament = [&](Value shares) {
    const Value both = b.concat({shares, 1 - shares}, 1);
    return b.gather(b.add(op::Pad{}, {both, b.ints({0, 0, 0, 1})}), grid, 1);
  };
  const Value wins = b.cast(b.less(b.scalar(0, DType::Float32), scores), DType::Float32);
  const Value votes = sum_of_last(b, tournament(wins), false);
  if (!slopes)
    return classify(b, node, labels, votes, classes == 2 ? b.concat({-scores, scores}, 1) : scores);
  const Value chances =
      b.clamp(b.unary(UnaryKind::Sigmoid, -(scores * slopes + offsets)), 1e-7f, 1 - 1e-7f);
  const Value identity = b.cast(b.equal(grid, b.integer(2 * pairs)), DType::Float32);
  return classify(b, node, labels, votes, couple(b, tournament(chances), identity, classes));
}

constexpr Operator kTable[] = {
    {"LinearClassifier", linear_classifier},
    {"LinearRegressor", linear_regressor},
    {"SVMClassifier", svm_classifier},
    {"SVMRegressor", svm_regressor},
};

}  // namespace
}  // namespace siskin::onnx::ml

constinit const siskin::Operators siskin::onnx::kMlLinear = ml::kTable;
