#include "runtime/evaluate.h"

#include <cstring>

#include "kernels/kernel.h"

namespace siskin {
namespace {

constexpr uint64_t kMostWorkingBytes = 128 << 20;

}  // namespace

std::optional<std::vector<Tensor>> evaluate(const Call& call, const Types& results,
                                            double& nanoseconds_left) {
  const Kernel kernel = kernel_for(call.op());
  if (!kernel.prepare || primitive(call.op()).is(kVaries)) return std::nullopt;
  std::vector<Tensor> operands(call.input_count());
  std::vector<std::byte*> inputs(call.input_count());
  for (size_t i = 0; i < call.input_count(); ++i) {
    if (!call.has(i)) continue;
    std::optional<Tensor> operand = call.input(i).constant();
    if (!operand) return std::nullopt;
    operands[i] = std::move(*operand);
    inputs[i] = operands[i].buffer->data();
  }

  std::vector<const Type*> types;
  size_t total_bytes = 0;
  for (const Type& type : results) {
    const std::optional<Ints> sizes = type.sizes();
    if (!sizes) return std::nullopt;
    total_bytes |= byte_size(type.dtype, *sizes);
    types.push_back(&type);
  }
  TaskBuilder builder(call, types);
  if (total_bytes > 0) kernel.prepare(builder);
  const std::optional<size_t> view = builder.task.view_offset;
  if (view && operands[0].bytes().size() == total_bytes) {
    return std::vector{Tensor{results[0].dtype, *results[0].sizes(), operands[0].buffer}};
  }

  // No less than it takes to write the results and to fill the working memory.
  auto nanoseconds =
      static_cast<double>(total_bytes + builder.task.shared_bytes + builder.task.local_bytes);
  if (builder.task.shared_bytes + builder.task.local_bytes > kMostWorkingBytes) return std::nullopt;
  for (const Phase& phase : builder.task.phases) {
    nanoseconds += static_cast<double>(phase.items) * phase.nanoseconds_per_item;
  }
  if (nanoseconds > nanoseconds_left) return std::nullopt;
  nanoseconds_left -= nanoseconds;

  std::vector<Tensor> tensors;
  std::vector<std::byte*> outputs;
  for (const Type& type : results) {
    outputs.push_back(
        tensors.emplace_back(Tensor::allocate(type.dtype, *type.sizes())).buffer->data());
  }
  // A part is copied, so that it does not keep the whole alive.
  if (view) std::memcpy(outputs[0], inputs[0] + *view, total_bytes);
  run_whole(builder.task, inputs, outputs);
  return tensors;
}

}  // namespace siskin
