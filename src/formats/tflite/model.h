#pragma once

#include <optional>
#include <string>

#include "formats/reader.h"

namespace siskin::tflite {

/// Reads the signature of that name, or else the first subgraph.
std::unique_ptr<Reader> open_model(const ByteSource& file, std::optional<std::string> signature);

}  // namespace siskin::tflite
