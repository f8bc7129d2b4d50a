#pragma once

#include "operators/operator.h"

namespace siskin::webnn {

/// A node restated as one of ONNX's or TFLite's, to run that dialect's formula. It starts with the
/// node's attributes, under the names that those formats have for them.
class Borrowed {
 public:
  /// Without a name, it is ONNX's counterpart of the node's own operator.
  explicit Borrowed(BoundNode& node, std::string_view op = {});

  Borrowed& with(const char* attribute, int64_t number);
  Borrowed& with(const char* attribute, Ints numbers);
  Values lower_all(Builder& b, Values inputs, size_t output_count);
  Value lower(Builder& b, Values inputs) { return lower_all(b, std::move(inputs), 1)[0]; }

 private:
  BoundNode& node_;
  SourceNode source_;
};

/// The formula of an operator that is ONNX's in all but its names.
Value as_in_onnx(Builder& b, BoundNode& node);

}  // namespace siskin::webnn
