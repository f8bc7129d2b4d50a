#pragma once

#include "formats/reader.h"

namespace siskin::onnx {

std::unique_ptr<Reader> open_model(const ByteSource& file);

}  // namespace siskin::onnx
