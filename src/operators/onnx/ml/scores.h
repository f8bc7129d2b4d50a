#pragma once

#include "operators/operator.h"

// What the models of ai.onnx.ml share: rows of features come in, and scores and labels go out.

namespace siskin::onnx::ml {

/// In the order in which `TreeEnsemble` numbers them.
enum class Transform : uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

/// Input 0 as a matrix. A vector is one row.
Value feature_rows(Builder& b, BoundNode& node, DType dtype = DType::Float32);
/// A float attribute as a matrix.
Value matrix_of(Builder& b, const BoundNode& node, const char* attribute, int64_t rows);
/// The first of these attributes that is there and not empty, as a constant; otherwise absent.
Value first_of(Builder& b, const BoundNode& node, std::initializer_list<const char*> attributes);
/// The classes' labels. `integers` names the attribute that has them unless they are strings.
Value class_labels(Builder& b, const BoundNode& node, const char* integers);

Transform post_transform(const BoundNode& node);
Value apply(Builder& b, Transform transform, Value scores);
/// Gives output 1 the transformed scores, and returns the label of each row's greatest `ranks`.
Value classify(Builder& b, BoundNode& node, Value labels, Value ranks, Value scores);

}  // namespace siskin::onnx::ml
