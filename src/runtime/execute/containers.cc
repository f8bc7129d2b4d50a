#include "runtime/execute/containers.h"

#include <cstring>

#include "base/error.h"

namespace siskin {

Items Items::of(std::vector<Tensor> tensors) {
  const size_t length = tensors.size();
  return {std::make_shared<std::vector<Tensor>>(std::move(tensors)), length};
}

std::span<const Tensor> Items::tensors() const {
  if (!storage) run_failed("the optional is empty");
  return {storage->data(), length};
}

Containers::Handle Containers::add(Items items) {
  all_.push_back(std::move(items));
  return static_cast<Handle>(all_.size() - 1);
}

const Items& Containers::at(const std::byte* handle) const {
  Handle place = 0;
  std::memcpy(&place, handle, sizeof place);
  if (place >= all_.size()) run_failed("a sequence is gone");
  return all_[place];
}

}  // namespace siskin
