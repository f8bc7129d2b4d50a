#pragma once

#include "formats/tflite/file.h"

namespace siskin::tflite {

/// A node with the operator's name, version and options, but no operands. An option that has its
/// default value may be absent.
SourceNode describe_operator(const File& file, const stored::Operator& op);

}  // namespace siskin::tflite
