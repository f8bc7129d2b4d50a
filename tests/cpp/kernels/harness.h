#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "base/function_ref.h"
#include "kernels/kernel.h"

// Runs one primitive's kernel as harshly as its contract allows, for comparison with a naive one.

namespace siskin::kernel_test {

using Doubles = std::vector<double>;
/// An absent operand is a default `Tensor`.
using Operands = std::vector<Tensor>;

struct RunOptions {
  /// A bit for each operand that is a constant. The shape operands always are.
  unsigned constants = 0;
  /// Makes the epilogue for a result, and may append the operands that it reads.
  std::shared_ptr<const Chain> (*epilogue)(const Type& result, Operands& operands) = nullptr;
};

struct Outcome {
  std::vector<Tensor> results;
  bool is_view = false;
  std::string kernel;
};

/// Infers, packs, prepares and runs. Memory is poisoned and has no more slack than is promised,
/// phases run in uneven pieces and out of order, and a kernel that may work in place does both.
Outcome run_fully(const Attrs& attrs, Operands operands, const RunOptions& options = {});
Tensor run(const Attrs& attrs, const Operands& operands, const RunOptions& options = {});
/// The message of the `RunFailed` that the kernel must raise.
std::string failure_of(const Attrs& attrs, const Operands& operands);

/// A list of int64.
Tensor list(const Ints& numbers);
Tensor floats(const Ints& shape, const Doubles& elements);

/// A tensor as doubles, to be indexed by a naive kernel.
struct Array {
  Array(const Tensor& tensor);  // NOLINT(google-explicit-constructor)
  Array(Ints shape, Doubles elements) : shape(std::move(shape)), elements(std::move(elements)) {}
  /// Broadcasts: extra leading coordinates, and those on axes of size 1, do not count.
  [[nodiscard]] size_t offset(const Ints& place) const;
  double operator[](const Ints& place) const { return elements[offset(place)]; }

  Ints shape;
  Doubles elements;
};

void for_each_place(const Ints& shape, FunctionRef<void(const Ints&)> visit);
Array tabulate(const Ints& shape, FunctionRef<double(const Ints&)> element);

/// Within `absolute + relative * |expected|`. NaN matches NaN, and an infinity itself.
testing::AssertionResult matches(const Array& actual, const Array& expected, double absolute = 0,
                                 double relative = 0);

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  /// Both bounds are included.
  int64_t between(int64_t low, int64_t high);
  bool chance(double probability) { return real(0, 1) < probability; }
  double real(double low, double high);
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }
  /// Sizes from 1 to thousands, with at most `most_elements` in all.
  Ints shape(int64_t rank, int64_t most_elements = 6000);
  /// The shape with some axes made 1, and some leading ones dropped.
  Ints broadcastable_to(Ints shape);
  Ints permutation(size_t size);
  /// One type of each element size.
  DType dtype();
  Tensor tensor(const Ints& shape, DType dtype = DType::Float32, double low = -1, double high = 1);
  /// Elements that differ enough to show a wrong place in any type.
  Tensor marked(const Ints& shape, DType dtype) { return tensor(shape, dtype, 0, 250); }

 private:
  std::mt19937 engine_;
};

/// Runs a trial for each seed, and stops at the first that fails.
void for_each_seed(unsigned seeds, FunctionRef<void(Random&)> trial);

}  // namespace siskin::kernel_test
