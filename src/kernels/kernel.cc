#include "kernels/kernel.h"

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

Sizes TaskBuilder::shape(size_t input_index) const { return sizes_of(input(input_index)); }
size_t TaskBuilder::count(size_t input_index) const {
  return static_cast<size_t>(*input(input_index).count());
}
Sizes TaskBuilder::output_shape(size_t index) const { return sizes_of(output(index)); }
size_t TaskBuilder::output_count(size_t index) const {
  return static_cast<size_t>(*output(index).count());
}

void TaskBuilder::parallel(size_t items, double nanoseconds_per_item, PhaseBody body) {
  if (items > 0) task.phases.push_back({items, nanoseconds_per_item, false, std::move(body)});
}

void TaskBuilder::serial(size_t items, double nanoseconds_per_item, PhaseBody body) {
  if (items > 0) task.phases.push_back({items, nanoseconds_per_item, true, std::move(body)});
}

size_t TaskBuilder::reserve_shared(uint64_t bytes) { return reserve(task.shared_bytes, bytes); }
size_t TaskBuilder::reserve_local(uint64_t bytes) { return reserve(task.local_bytes, bytes); }

void run_whole(const Task& task, std::span<std::byte* const> inputs,
               std::span<std::byte* const> outputs) {
  const Buffer shared(task.shared_bytes);
  const Buffer local(task.local_bytes);
  const Frame frame{inputs.data(), outputs.data(), shared.data(), local.data()};
  for (const Phase& phase : task.phases) phase.body(frame, 0, phase.items);
}

}  // namespace siskin
