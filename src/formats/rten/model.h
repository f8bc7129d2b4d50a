#pragma once

#include "formats/reader.h"

namespace siskin::rten {

/// Version 1 is a bare FlatBuffer. Version 2 has a header before it, and the weights after it.
std::unique_ptr<Reader> open_model(const ByteSource& file);

}  // namespace siskin::rten
