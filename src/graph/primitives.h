#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/attrs.h"
#include "graph/type.h"

namespace siskin {

class Region;

/// A primitive with its operands' types: what a shape rule or a kernel works from.
class Call {
 public:
  /// An absent operand is null.
  Call(const Attrs& attrs, std::span<const Type* const> inputs,
       std::span<const std::unique_ptr<Region>> regions = {})
      : attrs_(&attrs), inputs_(inputs), regions_(regions) {}

  [[nodiscard]] Op op() const { return attrs_->op(); }
  [[nodiscard]] const Attrs& attrs() const { return *attrs_; }
  template <Primitive T>
  [[nodiscard]] const T& attrs() const {
    return attrs_->as<T>();
  }
  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] bool has(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  /// Fails if the operand is absent.
  [[nodiscard]] const Type& input(size_t index) const;
  /// The contents of an integer operand if they are known, and `absent` if there is none.
  [[nodiscard]] std::optional<Ints> ints(size_t index, Ints absent = {}) const;
  [[nodiscard]] std::span<const std::unique_ptr<Region>> regions() const { return regions_; }

 private:
  const Attrs* attrs_;
  std::span<const Type* const> inputs_;
  std::span<const std::unique_ptr<Region>> regions_;
};

using Types = std::vector<Type>;

enum Trait : uint8_t {
  /// Each result element depends on the operands' elements in the same place, after broadcasting.
  kElementwise = 1,
  /// Narrow floats are cast to float32 and back around it, so no kernel sees them.
  kWidens = 2,
  /// Its kernels compute in float32 only.
  kFloat32Only = 4,
  /// It moves whole bytes. Types below a byte are cast to one and back around it.
  kMoves = 8,
  /// Equal operands can give other results, so it is never folded, merged or moved out of a loop.
  kVaries = 16,
  /// It has no kernel: the executor runs it, and only then are its results' shapes known.
  kOwnsResults = 32,
  /// Its operands may be sequences, optionals and maps.
  kTakesAnything = 64,
};

struct PrimitiveInfo {
  const char* name;
  Types (*rule)(const Call&);
  uint32_t min_inputs;
  uint32_t max_inputs;
  /// A bit for each operand whose contents decide the results' shapes.
  uint8_t shape_operands;
  uint8_t traits;

  [[nodiscard]] bool is(Trait trait) const { return (traits & trait) != 0; }
  [[nodiscard]] bool is_shape_operand(size_t index) const {
    return index < 8 && ((shape_operands >> index) & 1) != 0;
  }
};

const PrimitiveInfo& primitive(Op op);

/// Checks a call and gives its results' types, as far as they follow from the operands'. The same
/// rules serve loading, with symbols, and planning, with numbers: kernels rely on their checks.
Types infer(const Call& call);
/// Nothing where `infer` fails: a branch may be wrong for shapes with which it is never taken.
std::optional<Types> try_infer(const Call& call);

}  // namespace siskin
