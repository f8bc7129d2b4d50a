#pragma once

#include "formats/tflite/file.h"

namespace siskin::tflite {

/// Gives a custom operator's node its attributes. Options that are no FlexBuffer of numbers, texts
/// and their lists become the one attribute "custom_options", a tensor of their bytes.
void read_custom_options(const File& file, const stored::Operator& op, SourceNode& node);

}  // namespace siskin::tflite
