#pragma once

#include "formats/tflite/file.h"

namespace siskin::tflite {

/// Puts the stored elements of a sparse tensor in their places, among zeros.
Tensor densify(const File& file, const stored::Sparsity& sparsity, const Tensor& elements,
               const Ints& shape);

}  // namespace siskin::tflite
