#include "kernels/harness.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace siskin::kernel_test {
namespace {

/// Memory of NaNs that ends where a kernel must stop reading.
class Poisoned {
 public:
  explicit Poisoned(size_t size) : size_(size), data_(new std::byte[size + kSlack]) { refill(); }
  void refill() { std::memset(data(), 0xFF, size_ + kSlack); }
  [[nodiscard]] std::byte* data() const { return data_.get(); }
  [[nodiscard]] bool slack_is_untouched() const {
    return std::count(data() + size_, data() + size_ + kSlack, std::byte{0xFF}) == kSlack;
  }

 private:
  static constexpr ptrdiff_t kSlack = 16;
  size_t size_;
  std::unique_ptr<std::byte[]> data_;
};

size_t bytes_of(const Tensor& tensor) {
  return tensor.buffer ? byte_size(tensor.dtype, tensor.shape) : 0;
}

void run_in_pieces(const Task& task, std::byte* const* inputs, std::byte* const* outputs) {
  Random random(1);
  const Poisoned shared(task.shared_bytes);
  Poisoned local(task.local_bytes);
  for (const Phase& phase : task.phases) {
    EXPECT_TRUE(phase.nanoseconds_per_item > 0 && std::isfinite(phase.nanoseconds_per_item));
    Sizes cuts = {0};
    while (cuts.back() < phase.items) {
      const auto step =
          static_cast<size_t>(random.between(1, 1 + static_cast<int64_t>(phase.items) / 2));
      cuts.push_back(std::min(phase.items, cuts.back() + step));
    }
    for (size_t i = 1; i < cuts.size(); ++i) {
      // Backward, so that a write past a piece's end lands on finished work.
      const size_t piece = phase.serial ? i : cuts.size() - i;
      local.refill();
      phase.body({inputs, outputs, shared.data(), local.data()}, cuts[piece - 1], cuts[piece]);
    }
  }
}

/// `overwritten` is the operand whose memory the result takes.
std::vector<Tensor> execute(const Task& task, const Operands& operands, const Types& types,
                            unsigned replaced, std::optional<size_t> overwritten) {
  std::vector<Poisoned> memory;
  std::vector<std::byte*> inputs;
  for (const Tensor& operand : operands) {
    const bool gone =
        !operand.buffer || (inputs.size() < 32 && ((replaced >> inputs.size()) & 1) != 0);
    inputs.push_back(gone ? nullptr : memory.emplace_back(bytes_of(operand)).data());
    if (!gone) std::copy_n(operand.buffer->data(), bytes_of(operand), inputs.back());
  }
  std::vector<Tensor> results;
  std::vector<std::byte*> outputs;
  for (const Type& type : types) {
    results.push_back(Tensor::allocate(type.dtype, *type.sizes()));
    outputs.push_back(memory.emplace_back(bytes_of(results.back())).data());
  }
  if (overwritten) outputs[0] = inputs[*overwritten];
  if (task.view_offset) {
    outputs[0] = inputs[0] + *task.view_offset;
  } else {
    run_in_pieces(task, inputs.data(), outputs.data());
  }
  for (const Poisoned& block : memory) EXPECT_TRUE(block.slack_is_untouched());
  for (size_t i = 0; i < results.size(); ++i) {
    std::copy_n(outputs[i], bytes_of(results[i]), results[i].buffer->data());
  }
  return results;
}

}  // namespace

Outcome run_fully(const Attrs& attrs, Operands operands, const RunOptions& options) {
  Types input_types(operands.size());
  std::vector<const Type*> inputs(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].buffer) continue;
    const bool constant = primitive(attrs.op()).is_shape_operand(i) ||
                          (i < 32 && ((options.constants >> i) & 1) != 0);
    input_types[i] =
        constant ? Type(operands[i]) : Type(operands[i].dtype, to_shape(operands[i].shape));
    inputs[i] = &input_types[i];
  }
  const Call call(attrs, inputs);
  const Types types = infer(call);
  std::vector<const Type*> outputs;
  for (const Type& type : types) outputs.push_back(&type);

  const Kernel kernel = kernel_for(attrs.op());
  std::optional<PackedWeights> packed = kernel.pack ? kernel.pack(call) : std::nullopt;
  if (packed) packed->fill(call);
  TaskBuilder builder(call, outputs);
  if (packed) builder.packed = &*packed;
  if (std::ranges::any_of(types, [](const Type& type) { return type.count() != 0; })) {
    if (options.epilogue) builder.epilogue = options.epilogue(types[0], operands);
    kernel.prepare(builder);
  }
  const Task& task = builder.task;
  const unsigned replaced = packed ? packed->replaces : 0;
  Outcome outcome{execute(task, operands, types, replaced, {}), task.view_offset.has_value(),
                  task.kernel};
  for (size_t i = 0; i < std::min<size_t>(operands.size(), 32); ++i) {
    if (((task.in_place >> i) & 1) == 0) continue;
    EXPECT_TRUE(matches(execute(task, operands, types, replaced, i)[0], outcome.results[0]))
        << "in place of operand " << i;
  }
  return outcome;
}

Tensor run(const Attrs& attrs, const Operands& operands, const RunOptions& options) {
  return run_fully(attrs, operands, options).results[0];
}

std::string failure_of(const Attrs& attrs, const Operands& operands) {
  try {
    run(attrs, operands);
  } catch (const Error& error) {
    EXPECT_EQ(error.code, ErrorCode::RunFailed);
    return error.message;
  }
  return "no failure";
}

Tensor list(const Ints& numbers) {
  return Tensor::from_ints(DType::Int64, {std::ssize(numbers)}, numbers);
}

Tensor floats(const Ints& shape, const Doubles& elements) {
  return Tensor::from_doubles(DType::Float32, shape, elements);
}

Array::Array(const Tensor& tensor) : Array(tensor.shape, tensor.to_doubles()) {}

size_t Array::offset(const Ints& place) const {
  const int64_t* at = place.data() + (place.size() - shape.size());
  int64_t total = 0;
  for (const int64_t *size = shape.data(), *end = size + shape.size(); size != end; ++size, ++at) {
    if (*size != 1) total = total * *size + *at;
  }
  return static_cast<size_t>(total);
}

void for_each_place(const Ints& shape, FunctionRef<void(const Ints&)> visit) {
  Ints place(shape.size());
  for (int64_t left = checked_product(shape); left > 0; --left) {
    visit(place);
    for (size_t axis = shape.size(); axis-- > 0; place[axis] = 0) {
      if (++place[axis] < shape[axis]) break;
    }
  }
}

Array tabulate(const Ints& shape, FunctionRef<double(const Ints&)> element) {
  Doubles elements(static_cast<size_t>(checked_product(shape)));
  double* next = elements.data();
  for_each_place(shape, [&](const Ints& place) { *next++ = element(place); });
  return {shape, std::move(elements)};
}

testing::AssertionResult matches(const Array& actual, const Array& expected, double absolute,
                                 double relative) {
  if (actual.shape != expected.shape) {
    return testing::AssertionFailure()
           << "the shape is " << to_string(actual.shape) << ", not " << to_string(expected.shape);
  }
  for (size_t i = 0; i < expected.elements.size(); ++i) {
    const double got = actual.elements[i];
    const double want = expected.elements[i];
    if (got == want || (std::isnan(got) && std::isnan(want))) continue;
    if (std::isfinite(want) && std::abs(got - want) <= absolute + relative * std::abs(want))
      continue;
    return testing::AssertionFailure() << "element " << i << " of " << to_string(actual.shape)
                                       << " is " << got << ", not " << want;
  }
  return testing::AssertionSuccess();
}

int64_t Random::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(engine_() % static_cast<uint64_t>(high - low + 1));
}

double Random::real(double low, double high) {
  return low + (high - low) * 0x1p-32 * static_cast<double>(engine_());
}

Ints Random::shape(int64_t rank, int64_t most_elements) {
  Ints sizes(static_cast<size_t>(rank));
  for (const int64_t axis : permutation(sizes.size())) {
    sizes[axis] = between(1, std::min(most_elements, pick<int64_t>({1, 4, 4, 9, 40, 150, 20000})));
    most_elements /= sizes[axis];
  }
  return sizes;
}

Ints Random::broadcastable_to(Ints shape) {
  if (chance(0.3)) return shape;
  for (int64_t& size : shape) size = chance(0.4) ? 1 : size;
  if (chance(0.3)) shape.erase(shape.begin(), shape.begin() + between(0, std::ssize(shape)));
  return shape;
}

Ints Random::permutation(size_t size) {
  Ints order = count_from(0, static_cast<int64_t>(size));
  for (size_t i = 1; i < size; ++i) std::swap(order[i], order[between(0, static_cast<int64_t>(i))]);
  return order;
}

DType Random::dtype() {
  return pick({DType::Float32, DType::Float32, DType::UInt8, DType::Int16, DType::Int64});
}

Tensor Random::tensor(const Ints& shape, DType dtype, double low, double high) {
  Doubles elements(static_cast<size_t>(checked_product(shape)));
  for (double& element : elements)
    element = dtype == DType::Bool ? std::floor(real(0, 2)) : real(low, high);
  return Tensor::from_doubles(dtype, shape, elements);
}

void for_each_seed(unsigned seeds, FunctionRef<void(Random&)> trial) {
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    try {
      trial(random);
    } catch (const Error& error) {
      ADD_FAILURE() << error.message;
    }
  }
}

}  // namespace siskin::kernel_test
