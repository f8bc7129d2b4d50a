#pragma once

#include <flatbuffers/string.h>
#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>

#include <string>

#include "base/error.h"
#include "formats/source_graph.h"

namespace siskin {

/// A FlatBuffer in a file, copied into memory. What is taken out of it counts against a budget,
/// because a small file can point at the same long list a million times.
class FlatBuffer {
 public:
  /// How a field of an options table is stored.
  enum class Slot : uint8_t {
    Byte,
    Int,
    UInt,
    Long,
    Float,
    Text,
    Ints,
    UInts,
    Longs,
    Floats,
    Bytes,
    UShorts
  };

  /// `format` names the kind of file in messages. Fails if the range leaves the file.
  FlatBuffer(const ByteSource& file, uint64_t offset, uint64_t size, const char* format);

  /// Copies the buffer in until the deadline, and says whether all of it has come.
  bool fetch(Deadline deadline) { return stored_.fetch(file_, deadline); }
  /// Verifies the whole buffer against its schema. Call it once.
  template <class Root>
  const Root& verified_root() {
    flatbuffers::Verifier verifier = make_verifier();
    if (!verifier.VerifyBuffer<Root>(nullptr)) refuse_unverified(verifier);
    return *flatbuffers::GetRoot<Root>(bytes().data());
  }

  [[nodiscard]] std::span<const std::byte> bytes() { return stored_.load(file_).bytes(); }
  /// Where something inside the buffer lies in the file.
  [[nodiscard]] uint64_t offset_of(const void* inside);

  /// These give an empty copy of what is absent.
  std::string text(const flatbuffers::String* text);
  Floats floats(const flatbuffers::Vector<float>* list);
  Ints ints(const flatbuffers::Vector<int32_t>* list) { return ints(list, DType::Int32); }
  Ints ints(const flatbuffers::Vector<uint32_t>* list) { return ints(list, DType::UInt32); }
  Ints ints(const flatbuffers::Vector<int64_t>* list) { return ints(list, DType::Int64); }
  /// For anything else that is made from a part of the buffer which may be shared.
  void spend(uint64_t bytes);

  /// Verifies and reads field number `field` of a table that the schema declares as empty, so that
  /// a row of text can stand for a table's generated code. Sets the attribute's kind, and says
  /// whether the field is there; if not, a number is 0 and a text or list is empty.
  bool read_field(const void* table, size_t field, Slot slot, SourceAttribute& into);

  /// Fails with `InvalidModel`.
  [[noreturn]] void refuse(const char* pattern, FormatArgs args = {}) const;

 private:
  flatbuffers::Verifier make_verifier();
  [[noreturn]] void refuse_as_corrupt() const;
  [[noreturn]] void refuse_unverified(flatbuffers::Verifier& verifier) const;
  Ints ints(const void* list, DType dtype);

  const ByteSource& file_;
  uint64_t offset_;
  const char* format_;
  uint64_t budget_;
  StoredTensor stored_;
};

/// The length of a list that may be absent.
template <class T>
uint32_t length_of(const flatbuffers::Vector<T>* list) {
  return list ? list->size() : 0;
}

}  // namespace siskin
