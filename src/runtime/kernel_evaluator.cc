#include "runtime/kernel_evaluator.h"

#include <algorithm>
#include <cstring>

#include "kernels/kernel.h"

namespace siskin {
namespace {

constexpr uint64_t kMostWorkingBytes = 128 << 20;

/// No less than it takes to write the results and to fill the working memory.
double nanoseconds_of(const Task& task, size_t result_bytes) {
  auto nanoseconds = static_cast<double>(result_bytes + task.shared_bytes + task.local_bytes);
  for (const Phase& phase : task.phases) {
    nanoseconds += static_cast<double>(phase.items) * phase.nanoseconds_per_item;
  }
  return nanoseconds;
}

/// A view of a part is copied, so that it does not keep the whole alive.
void add_copy_of_view(TaskBuilder& b, size_t bytes) {
  b.parallel(bytes, 0.1,
             [offset = *b.task.view_offset](const Frame& frame, size_t begin, size_t end) {
               std::memcpy(frame.out() + begin, frame.in(0) + offset + begin, end - begin);
             });
}

}  // namespace

struct KernelEvaluator::Work {
  std::vector<Tensor> operands;
  std::vector<Tensor> results;
  /// The operands', then the results'.
  std::vector<std::byte*> addresses;
  Buffer shared;
  Buffer local;
  std::vector<Phase> phases;
  size_t phase = 0;
  size_t item = 0;
};

KernelEvaluator::KernelEvaluator() = default;
KernelEvaluator::~KernelEvaluator() = default;

const std::vector<Tensor>& KernelEvaluator::pending_results() const { return work_->results; }

bool KernelEvaluator::start(const Call& call, const Types& results, double& nanoseconds_left) {
  const Kernel kernel = kernel_for(call.op());
  if (!kernel.prepare || primitive(call.op()).is(kVaries)) return false;
  auto work = std::make_unique<Work>();
  for (size_t i = 0; i < call.input_count(); ++i) {
    std::optional<Tensor> operand = call.has(i) ? call.input(i).constant() : Tensor();
    if (!operand) return false;
    work->addresses.push_back(call.has(i) ? operand->buffer->data() : nullptr);
    work->operands.push_back(std::move(*operand));
  }
  std::vector<const Type*> types;
  size_t largest_bytes = 0;
  for (const Type& type : results) {
    const std::optional<Ints> sizes = type.sizes();
    if (!sizes) return false;
    largest_bytes = std::max(largest_bytes, byte_size(type.dtype, *sizes));
    types.push_back(&type);
  }

  TaskBuilder builder(call, types);
  if (largest_bytes > 0) kernel.prepare(builder);
  Task& task = builder.task;
  if (task.view_offset && work->operands[0].bytes().size() == largest_bytes) {
    work->results.push_back({results[0].dtype, *results[0].sizes(), work->operands[0].buffer});
  } else {
    const double nanoseconds = nanoseconds_of(task, largest_bytes);
    if (task.shared_bytes + task.local_bytes > kMostWorkingBytes || nanoseconds > nanoseconds_left)
      return false;
    nanoseconds_left -= nanoseconds;
    for (const Type& type : results) {
      work->results.push_back(Tensor::allocate(type.dtype, *type.sizes()));
      work->addresses.push_back(work->results.back().buffer->data());
    }
    if (task.view_offset) add_copy_of_view(builder, largest_bytes);
    work->shared = Buffer(task.shared_bytes);
    work->local = Buffer(task.local_bytes);
    work->phases = std::move(task.phases);
  }
  work_ = std::move(work);
  return true;
}

std::optional<std::vector<Tensor>> KernelEvaluator::advance(Deadline deadline) {
  // The operands must go as the work ends, also by an error.
  std::unique_ptr<Work> work = std::move(work_);
  std::byte* const* inputs = work->addresses.data();
  const Frame frame{inputs, inputs + work->operands.size(), work->shared.data(),
                    work->local.data()};
  for (; work->phase < work->phases.size(); ++work->phase, work->item = 0) {
    if (work->phases[work->phase].advance(frame, work->item, deadline)) continue;
    work_ = std::move(work);
    return std::nullopt;
  }
  return std::move(work->results);
}

}  // namespace siskin
