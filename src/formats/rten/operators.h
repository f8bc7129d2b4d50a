#pragma once

#include "formats/flat_buffer.h"
#include "formats/rten/schema_generated.h"

namespace siskin::rten {

/// Undefined for a number that the schema did not have when this was written.
DType dtype_of(int64_t number);

/// Gives a node the name, opset and attributes of the ONNX operator that it was converted from.
/// Its operands are there already, and its subgraphs are left to the caller.
void describe_as_onnx(FlatBuffer& buffer, const schema::Operation& operation, SourceNode& node);

}  // namespace siskin::rten
