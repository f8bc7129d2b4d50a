#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/kernel.h"

namespace siskin {

/// Float32 elementwise operations of one shape, done block by block so that only the last result
/// leaves the first-level cache. As a product's epilogue it starts from the product's result, its
/// head, which lies in the output already.
class Chain {
 public:
  static constexpr size_t kMaxLength = 12;

  struct Source {
    enum class Kind : uint8_t { Head, Operand, Result };
    Kind kind = Kind::Head;
    size_t index = 0;
    bool operator==(const Source&) const = default;
  };

  /// An epilogue that a kernel can do in registers: a residual, then PReLU or a clamp, each if any.
  struct Simple {
    /// Among the step's operands.
    std::optional<size_t> residual;
    std::optional<size_t> slopes;
    std::optional<op::Unary> clamp;
  };

  static bool can_hold(Op op, const Type& result);
  static Source head() { return {}; }
  /// The result of the `index`th `add`.
  static Source result(size_t index) { return {Source::Kind::Result, index}; }

  explicit Chain(const Type& result);
  /// The step's operand `input`, which broadcasts to the chain's shape.
  Source operand(size_t input, const Type& type);
  void add(const Attrs& attrs, std::span<const Source> sources);
  /// Called once, after the last `add`, whose result is the chain's.
  void finish();

  /// Computes `count` elements of the output, from `first` on.
  void apply(const Frame& frame, size_t first, size_t count) const;
  /// Computes `rows` pieces that are `stride` apart, which is the length of the output's last axis.
  void apply(const Frame& frame, size_t first, size_t rows, size_t stride, size_t columns) const;

  /// Nothing if it is not that simple. `channels` is the length of the last axis.
  [[nodiscard]] std::optional<Simple> as_simple(size_t channels) const;
  [[nodiscard]] double nanoseconds_per_element() const { return nanoseconds_; }
  /// A bit for each of the step's operands that has the output's shape.
  [[nodiscard]] unsigned whole_operands() const { return whole_operands_; }

 private:
  struct Operand {
    size_t input;
    Sizes strides;
  };
  struct Link {
    bool is_binary = false;
    op::Unary unary;
    BinaryKind binary = BinaryKind::Add;
    Source a;
    Source b;
    /// Which block of temporary memory takes the result.
    size_t temporary = 0;
  };

  void merge_axes();
  void assign_temporaries();
  void apply_block(const Frame& frame, size_t first, size_t rows, size_t stride,
                   size_t columns) const;

  Sizes sizes_;
  std::vector<Operand> operands_;
  std::vector<Link> links_;
  double nanoseconds_ = 0;
  unsigned whole_operands_ = 0;
};

/// Applies the builder's epilogue to the whole output, in a phase of its own.
void add_chain_phase(TaskBuilder& b);
/// Prepares the builder's epilogue as a task of its own.
void prepare_chain(TaskBuilder& b);
/// Prepares one primitive that a chain can hold.
void prepare_single_chain(TaskBuilder& b);

}  // namespace siskin
