#include "formats/onnx/value_info.h"

#include "base/error.h"
#include "base/limits.h"
#include "formats/size_checks.h"

namespace siskin::onnx {
namespace {

enum ValueInfoField : uint8_t { kName = 1, kType = 2 };
enum TypeField : uint8_t { kTensor = 1, kSequence = 4, kMap = 5, kOptional = 9 };
enum TensorTypeField : uint8_t { kElementType = 1, kShape = 2 };
enum ContainerField : uint8_t { kItemType = 1, kMapValue = 2 };
enum DimField : uint8_t { kDimValue = 1, kDimParam = 2 };
constexpr uint32_t kShapeDim = 1;

/// Exporters also spell an open dimension as -1 or "?".
PortDim read_dim(Message message) {
  PortDim dim;
  while (const uint32_t field = message.next()) {
    if (field == kDimValue && message.integer() >= 0) dim.size = message.integer();
    if (field == kDimParam) dim.name = message.text();
  }
  if (dim.size || dim.name == "?") dim.name.clear();
  return dim;
}

void read_tensor_type(Message message, Port& port) {
  while (const uint32_t field = message.next()) {
    if (field == kElementType) {
      port.dtype = dtype_from_number(message.integer()).value_or(DType::Undefined);
    }
    if (field != kShape) continue;
    if (!port.shape) port.shape.emplace();
    Message dims = message.message();
    while (const uint32_t inner = dims.next()) {
      if (inner == kShapeDim) port.shape->push_back(read_dim(dims.message()));
      check_rank(port.name, port.shape->size());
    }
  }
}

}  // namespace

void read_type(Message message, Port& port, size_t depth) {
  if (depth > kMaxNesting) {
    fail(ErrorCode::LimitExceeded, "a type is nested more than {} deep", {kMaxNesting});
  }
  while (const uint32_t field = message.next()) {
    if (field == kTensor) read_tensor_type(message.message(), port);
    if (field != kSequence && field != kOptional && field != kMap) continue;
    Message wrapper = message.message();
    while (const uint32_t inner = wrapper.next()) {
      if (inner == (field == kMap ? kMapValue : kItemType))
        read_type(wrapper.message(), port, depth + 1);
    }
    // A sequence of maps counts as a map, and no other container holds one.
    if (field == kSequence && port.kind == ValueKind::Map) continue;
    if (port.optional ||
        port.kind > (field == kOptional ? ValueKind::Sequence : ValueKind::Tensor)) {
      port.dtype = DType::Undefined;
    }
    if (field == kMap) port.shape.reset();
    if (field == kOptional) {
      port.optional = true;
    } else {
      port.kind = field == kMap ? ValueKind::Map : ValueKind::Sequence;
    }
  }
}

Port read_value_info(Message message) {
  Port port;
  while (const uint32_t field = message.next()) {
    if (field == kName) port.name = message.text();
    if (field == kType) read_type(message.message(), port, 0);
  }
  return port;
}

}  // namespace siskin::onnx
