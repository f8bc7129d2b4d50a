#include "runtime/stream.h"

#include <algorithm>

#include "kernels/simd_memory.h"
#include "runtime/growing_cache.h"
#include "runtime/input_check.h"

namespace siskin {
namespace {

/// The bytes of one head of a key-value cache.
size_t head_bytes(DType dtype, std::span<const int64_t> shape) {
  return byte_size(dtype, shape.subspan(kGrowingAxis));
}

void check_carry(const Port& input, const Port& output) {
  for (const Port* port : {&input, &output}) {
    if (port->kind != ValueKind::Tensor || port->optional || port->dtype == DType::String)
      unsupported("a stream carries only tensors of numbers, unlike \"{}\".", {port->name});
  }
  if (input.dtype != output.dtype) {
    fail(ErrorCode::InvalidInput, "output \"{}\" has type {}, but input \"{}\" takes {}.",
         {output.name, name_of(output.dtype), input.name, name_of(input.dtype)});
  }
}

}  // namespace

void Stream::Held::take(Buffer& memory) {
  std::swap(tensor.memory, memory);
  tensor.commit();
  if (grows) tensor.head_bytes = head_bytes(dtype, shape);
}

Stream::Stream(const Graph& graph, std::span<const Carry> carried, Execution& execution)
    : graph_(graph), execution_(execution) {
  for (const Carry carry : carried) {
    check_carry(graph.inputs[carry.input], graph.outputs[carry.output]);
    Held& value = held_.emplace_back();
    value.argument = carry.input;
    value.result = carry.output;
    value.dtype = graph.inputs[carry.input].dtype;
    value.grows = std::ranges::count(carried, carry.output, &Carry::output) == 1 &&
                  can_grow_in_place(graph.body->parameter(carry.input), carry.output);
    value.is_zeros = true;
  }
  for (size_t i = 0; i < graph.variables.size(); ++i) {
    const Tensor& initial = graph.variables[i];
    Held& value = held_.emplace_back();
    value.argument = graph.inputs.size() + i;
    value.result = static_cast<uint32_t>(graph.outputs.size() + i);
    value.dtype = initial.dtype;
    value.shape = initial.shape;
    value.tensor.memory = Buffer(initial.bytes().size());
    std::ranges::copy(initial.bytes(), value.tensor.memory.data());
  }
}

bool Stream::holds(size_t argument) const {
  return std::ranges::contains(held_, argument, &Held::argument);
}

Stream::Held& Stream::held(size_t argument) {
  return *std::ranges::find(held_, argument, &Held::argument);
}

void Stream::initialize(size_t argument, Buffer memory) {
  Held& value = held(argument);
  value.shape = execution_.arguments[argument].shape;
  value.is_zeros = false;
  value.take(memory);
}

std::optional<int64_t> Stream::size_named(const std::string& name) const {
  for (size_t i = 0; !name.empty() && i < graph_.inputs.size(); ++i) {
    const auto& declared = graph_.inputs[i].shape;
    const auto value = std::ranges::find(held_, i, &Held::argument);
    if (!declared || (value != held_.end() && value->is_zeros)) continue;
    const Ints& shape = value != held_.end() ? value->shape : execution_.arguments[i].shape;
    for (size_t axis = 0; axis < std::min(declared->size(), shape.size()); ++axis) {
      if ((*declared)[axis].name == name) return shape[axis];
    }
  }
  return std::nullopt;
}

bool Stream::is_appended_along(const Held& value, size_t axis) const {
  const Value parameter = graph_.body->parameter(value.argument);
  const auto from_end = static_cast<int64_t>(axis) - static_cast<int64_t>(*parameter.rank());
  return (value.grows && axis == kGrowingAxis) ||
         std::ranges::any_of(parameter.uses(), [&](Use use) {
           if (use.node->op() != Op::Concat) return false;
           const int64_t along = use.node->attrs<op::Concat>().axis;
           return along == from_end || along == static_cast<int64_t>(axis);
         });
}

/// The sizes that the given inputs have where the model leaves them open.
Ints Stream::open_sizes() const {
  constexpr size_t kMostGuesses = 4;
  Ints sizes;
  for (size_t i = 0; i < graph_.inputs.size(); ++i) {
    if (holds(i)) continue;
    const Ints& shape = execution_.arguments[i].shape;
    const auto& declared = graph_.inputs[i].shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      // With an empty input, an empty result tells nothing.
      if (shape[axis] == 0) return {};
      const bool is_open = !declared || axis >= declared->size() || !(*declared)[axis].size;
      if (is_open && sizes.size() < kMostGuesses && !std::ranges::contains(sizes, shape[axis]))
        sizes.push_back(shape[axis]);
    }
  }
  return sizes;
}

// An axis that nothing decides starts at 0. If the model cannot take that, it is likely a batch
// that the file has not named: the guesses give each open size to one such axis, then to two, ….
void Stream::make_zeros(Held& value, bool has_inputs) {
  const Port& port = graph_.inputs[value.argument];
  if (!port.shape) {
    fail(ErrorCode::InvalidInput, "input \"{}\" has no declared shape: give it in \"initial\".",
         {port.name});
  }
  value.shape.clear();
  value.open_axes.clear();
  for (const PortDim& dim : *port.shape) {
    const size_t axis = value.shape.size();
    std::optional<int64_t> size = dim.size;
    if (!size && is_appended_along(value, axis)) size = 0;
    if (!size && has_inputs) size = size_named(dim.name);
    if (!size) value.open_axes.push_back(axis);
    value.shape.push_back(size.value_or(0));
  }
  if (has_inputs && guess_ > 0) {
    const Ints sizes = open_sizes();
    for (size_t i = 0; i < value.open_axes.size() && i <= (guess_ - 1) / sizes.size(); ++i)
      value.shape[value.open_axes[i]] = sizes[(guess_ - 1) % sizes.size()];
  }
  Buffer zeros(byte_size(value.dtype, value.shape));
  std::ranges::fill(zeros.bytes(), std::byte{0});
  value.take(zeros);
}

bool Stream::has_another_guess() const {
  return std::ranges::any_of(held_, [&](const Held& value) {
    return value.is_zeros && guess_ < value.open_axes.size() * open_sizes().size();
  });
}

/// Whether the model has broadcast an input against an empty axis, and so lost it.
bool Stream::stays_empty() const {
  return std::ranges::any_of(held_, [&](const Held& value) {
    const Value past = graph_.body->parameter(value.argument);
    const Value next = graph_.body->results()[value.result];
    if (!value.is_zeros || next.rank() != past.rank()) return false;
    return std::ranges::any_of(value.open_axes, [&](size_t axis) {
      return execution_.result(value.result).shape[axis] == 0 &&
             (*next.type().shape)[axis] != (*past.type().shape)[axis];
    });
  });
}

void Stream::bind() {
  for (Held& value : held_) {
    value.tensor.roll_back();
    if (value.is_zeros) make_zeros(value, true);
    Argument& argument = execution_.arguments[value.argument];
    argument.dtype = value.dtype;
    argument.shape = value.shape;
    argument.growing = value.grows;
    argument.data =
        value.grows ? reinterpret_cast<std::byte*>(&value.reference) : value.tensor.memory.data();
  }
}

void Stream::start(std::span<const uint32_t> outputs) {
  wanted_.assign(outputs.begin(), outputs.end());
  for (const Held& value : held_) wanted_.push_back(value.result);
  has_begun_ = false;
  guess_ = 0;
  failure_.reset();
}

bool Stream::advance_guess() {
  if (!std::exchange(has_begun_, true)) {
    bind();
    execution_.start(wanted_);
  }
  return execution_.advance();
}

bool Stream::advance() {
  for (;; ++guess_, has_begun_ = false) {
    try {
      if (!advance_guess()) return false;
      if (!stays_empty() || !has_another_guess()) break;
    } catch (const Error& error) {
      const bool in_data = error.code == ErrorCode::RunFailed;
      if (!in_data && error.code != ErrorCode::InvalidInput) throw;
      if (!failure_ || (in_data && failure_->code != error.code)) failure_ = error;
      if (has_another_guess()) continue;
      if (guess_ > 0) failure_->message += " (\"initial\" can give the carried inputs' shapes)";
      throw Error(*failure_);
    }
  }
  for (Held& value : held_) stage(value);
  return true;
}

/// Does all that can fail in taking over a result.
void Stream::stage(Held& value) {
  const OutputView result = execution_.result(value.result);
  if (value.argument < graph_.inputs.size())
    check_carried_shape(graph_.inputs[value.argument], graph_.outputs[value.result], result.shape);
  value.shape.reserve(result.shape.size());
  const std::byte* own = execution_.arguments[value.argument].data;
  value.has_next = value.grows ? !execution_.is_growing(value.result) : result.bytes.data() != own;
  if (!value.has_next) return;
  if (result.bytes.size() > value.next.size() || !value.next.data())
    value.next.reserve(result.bytes.size() + (value.next.data() ? result.bytes.size() / 4 : 0));
  simd::copy_bytes(value.next.data(), result.bytes.data(), result.bytes.size());
}

void Stream::commit() {
  for (Held& value : held_) {
    const std::span<const int64_t> shape = execution_.result(value.result).shape;
    value.shape.assign(shape.begin(), shape.end());
    value.is_zeros = false;
    value.tensor.commit();
    if (value.has_next) value.take(value.next);
  }
}

OutputView Stream::view(const Held& value, std::span<const int64_t> shape) {
  const size_t bytes = byte_size(value.dtype, shape);
  if (!value.grows) return {value.dtype, shape, value.tensor.memory.bytes().first(bytes)};
  compact_.reserve(bytes);
  const size_t each = head_bytes(value.dtype, shape);
  for (size_t head = 0; head * each < bytes; ++head)
    std::copy_n(value.tensor.head(head), each, compact_.data() + head * each);
  return {value.dtype, shape, compact_.bytes().first(bytes)};
}

OutputView Stream::output(size_t index) {
  const OutputView result = execution_.result(index);
  if (!execution_.is_growing(index)) return result;
  return view(*std::ranges::find(held_, index, &Held::result), result.shape);
}

OutputView Stream::state(size_t argument) {
  Held& value = held(argument);
  value.tensor.roll_back();
  if (value.is_zeros) make_zeros(value, false);
  return view(value, value.shape);
}

}  // namespace siskin
