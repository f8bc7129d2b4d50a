#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/arithmetic.h"

namespace siskin {

/// A dimension, or any integer in shape arithmetic: a number, or a symbol for one that only a run
/// decides. Arithmetic on symbols gives a symbol that is a hash of the expression, so the same
/// expression is equal to itself with no table to keep. Unequal symbols may still be equal numbers.
class Dim {
 public:
  Dim(int64_t value = 0) : value_(value) {}  // NOLINT(google-explicit-constructor)
  /// A symbol that equals no other.
  static Dim unknown();
  /// The symbol for some function, named by `operation`, of `a` and `b`.
  static Dim derived(char operation, Dim a, Dim b);

  [[nodiscard]] bool known() const { return known_; }
  /// Meaningful only if `known`.
  [[nodiscard]] int64_t value() const { return value_; }
  /// True only where the two are certainly equal.
  friend bool operator==(Dim a, Dim b) = default;

 private:
  int64_t value_;
  bool known_ = true;
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
/// Rounds down. `b` is positive.
Dim operator/(Dim a, int64_t b);

inline bool certainly_differ(Dim a, Dim b) { return a.known() && b.known() && a != b; }

using Shape = std::vector<Dim>;

Shape to_shape(std::span<const int64_t> sizes);
Shape unknown_shape(size_t rank);
/// The numbers, if all are known.
std::optional<Ints> to_ints(std::span<const Dim> dims);
Dim product(std::span<const Dim> dims);
/// Such as "[1,?,3]".
std::string to_string(std::span<const Dim> dims);
std::string to_string(std::span<const int64_t> numbers);

}  // namespace siskin
