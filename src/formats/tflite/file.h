#pragma once

#include "formats/flat_buffer.h"
#include "formats/tflite/schema_generated.h"

namespace siskin::tflite {

/// A verified file.
struct File {
  const ByteSource& source;
  FlatBuffer& flat;
  const stored::Model& model;

  /// Fails on an index out of range. `what` names one of the list's entries.
  template <class T>
  const T& entry(const flatbuffers::Vector<flatbuffers::Offset<T>>* list, int64_t index,
                 const char* what) const {
    if (index < 0 || index >= length_of(list)) flat.refuse("there is no {} {}", {what, index});
    return *list->Get(static_cast<uint32_t>(index));
  }
};

}  // namespace siskin::tflite
