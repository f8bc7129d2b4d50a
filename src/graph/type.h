#pragma once

#include <memory>
#include <optional>
#include <string>

#include "graph/dim.h"
#include "graph/tensor.h"

namespace siskin {

enum class ValueKind : uint8_t { Tensor, Sequence, Map };

/// A stored integer `q` stands for `(q - zero_point) * scale`. Several scales run along `axis`.
struct Quantization {
  Floats scales;
  Ints zero_points;
  int64_t axis = 0;
};

/// All that is known about a value. Loading knows a part; planning knows every shape.
struct Type {
  /// Integer tensors up to this size have their `elements` followed: enough for any shape's pads.
  static constexpr size_t kMaxElements = 64;

  Type();
  explicit Type(DType dtype, std::optional<Shape> shape = std::nullopt);
  explicit Type(const Tensor& constant);
  // Out of line, because every shape rule copies types.
  Type(const Type&);
  Type(Type&&) noexcept;
  Type& operator=(const Type&);
  Type& operator=(Type&&) noexcept;
  ~Type();

  DType dtype = DType::Undefined;
  ValueKind kind = ValueKind::Tensor;
  bool optional = false;
  /// Only in planning: a stream's key-value cache, whose memory refers to a `GrowingTensor`.
  bool growing = false;
  /// Absent where even the rank is unknown.
  std::optional<Shape> shape;
  /// The contents of a small integer or boolean tensor, each a number or a symbol.
  std::optional<Shape> elements;
  /// The contents of a constant.
  std::shared_ptr<Buffer> data;
  std::shared_ptr<const Quantization> quantization;

  /// The same kind of element in another shape, with nothing known of the contents.
  [[nodiscard]] Type with_shape(std::optional<Shape> new_shape) const;
  /// Then `dtype` and `shape` are what holds for its items, or for a map's values.
  [[nodiscard]] bool is_container() const { return kind != ValueKind::Tensor || optional; }
  [[nodiscard]] bool has_rank(size_t rank) const { return shape && shape->size() == rank; }
  /// The shape, if every dimension is known.
  [[nodiscard]] std::optional<Ints> sizes() const;
  /// The number of elements, if known.
  [[nodiscard]] std::optional<int64_t> count() const;
  /// The contents of a small integer tensor, if all are known.
  [[nodiscard]] std::optional<Ints> ints() const;
  /// The contents, if they are known as `data` or as `elements`.
  [[nodiscard]] std::optional<Tensor> constant() const;
  /// The one element of a constant.
  [[nodiscard]] std::optional<double> scalar() const;
};

/// Such as "float32[1,?,3]".
std::string to_string(const Type& type);

}  // namespace siskin
