#include "runtime/plan/slots.h"

#include "runtime/execute/containers.h"
#include "runtime/kernel_evaluator.h"

namespace siskin {

void set_type(Slot& slot, Type type) {
  slot.type = std::move(type);
  if (slot.type.is_container()) slot.type.shape.emplace();
  if (const std::optional<Ints> sizes = slot.type.sizes())
    slot.bytes = byte_size(slot.type.dtype, *sizes);
  if (slot.type.is_container()) slot.bytes = sizeof(Containers::Handle);
  if (slot.type.growing) slot.bytes = sizeof(void*);
}

void fold(const Call& call, Types& results) {
  for (size_t i = 0; i < call.input_count(); ++i) {
    if (call.has(i) && !is_known(call.input(i))) return;
  }
  for (const Type& type : results) {
    if (is_known(type) || byte_size(type.dtype, *type.sizes()) > kMaxFoldedBytes) return;
  }
  // Planning cannot pause, so what takes longer is left as a step.
  double nanoseconds = 1e7;
  KernelEvaluator evaluator;
  if (!evaluator.start(call, results, nanoseconds)) return;
  const std::vector<Tensor> tensors = *evaluator.advance(Deadline::never());
  for (size_t i = 0; i < results.size(); ++i) {
    auto quantization = std::move(results[i].quantization);
    results[i] = Type(tensors[i]);
    results[i].quantization = std::move(quantization);
  }
}

std::vector<const Type*> types_in(Slots slots) {
  std::vector<const Type*> types(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) types[i] = slots[i] ? &slots[i]->type : nullptr;
  return types;
}

}  // namespace siskin
