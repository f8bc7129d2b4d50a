#pragma once

#include "formats/onnx/message.h"
#include "graph/graph.h"

namespace siskin::onnx {

/// The dtype is undefined where the file gives none, or one that the engine does not know.
Port read_value_info(Message message);
/// The same for a bare type.
void read_type(Message message, Port& port, size_t depth = 0);

}  // namespace siskin::onnx
