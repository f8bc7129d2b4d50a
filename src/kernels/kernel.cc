#include "kernels/kernel.h"

#include <algorithm>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {
namespace {

Sizes sizes_of(const Type& type) {
  Sizes sizes;
  sizes.reserve(type.shape->size());
  for (const Dim dim : *type.shape) sizes.push_back(static_cast<size_t>(dim.value()));
  return sizes;
}

size_t reserve(uint64_t& total, uint64_t bytes) {
  const uint64_t offset = total;
  total += round_up<uint64_t>(bytes, Buffer::kAlignment);
  if (bytes > kMaxTensorBytes || total > kMaxTensorBytes) {
    fail(ErrorCode::LimitExceeded, "a step needs more than 2 GB of working memory");
  }
  return static_cast<size_t>(offset);
}

}  // namespace

size_t product(std::span<const size_t> sizes) {
  size_t result = 1;
  for (const size_t size : sizes) result *= size;
  return result;
}

[[clang::minsize]] bool Phase::advance(const Frame& frame, size_t& next, Deadline deadline) const {
  // Short, because an estimate leaves out the first touch of new memory, which takes far longer.
  constexpr double kSliceNanoseconds = 1e5;
  const auto most =
      static_cast<size_t>(1 + kSliceNanoseconds / std::max(nanoseconds_per_item, 0.1));
  while (next < items) {
    const size_t begin = std::exchange(next, next + std::min(most, items - next));
    body(frame, begin, next);
    if (next < items && deadline.passed()) return false;
  }
  return true;
}

[[clang::minsize]] bool PackedWeights::fill(const Call& call, Deadline deadline) {
  std::vector<std::byte*> inputs(call.input_count());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (call.has(i) && call.input(i).data) inputs[i] = call.input(i).data->data();
  }
  if (!filling.advance({inputs.data(), nullptr, data.data(), nullptr}, filled, deadline))
    return false;
  filling = {};
  return true;
}

Sizes TaskBuilder::shape(size_t input_index) const { return sizes_of(input(input_index)); }
size_t TaskBuilder::count(size_t input_index) const {
  return static_cast<size_t>(*input(input_index).count());
}
Sizes TaskBuilder::output_shape(size_t index) const { return sizes_of(output(index)); }
size_t TaskBuilder::output_count(size_t index) const {
  return static_cast<size_t>(*output(index).count());
}

void TaskBuilder::add(Phase phase) {
  if (phase.items > 0) task.phases.push_back(std::move(phase));
}

void TaskBuilder::parallel(size_t items, double nanoseconds_per_item, PhaseBody body) {
  add({nanoseconds_per_item, items, false, std::move(body)});
}

void TaskBuilder::serial(size_t items, double nanoseconds_per_item, PhaseBody body) {
  add({nanoseconds_per_item, items, true, std::move(body)});
}

size_t TaskBuilder::reserve_shared(uint64_t bytes) { return reserve(task.shared_bytes, bytes); }
size_t TaskBuilder::reserve_local(uint64_t bytes) { return reserve(task.local_bytes, bytes); }

}  // namespace siskin
