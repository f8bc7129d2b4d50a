#include "formats/flat_buffer.h"

#include <array>
#include <cstring>

#include "base/limits.h"
#include "graph/elements.h"

namespace siskin {
namespace {

using Kind = SourceAttribute::Kind;

/// Writers share equal names and shapes, so somewhat more than the buffer may come out of it.
constexpr uint64_t kBudgetPerByte = 16;
constexpr uint64_t kSpareBudget = 1 << 20;
/// The most tables that lie between a graph and its subgraph.
constexpr size_t kTablesPerGraph = 4;

struct SlotInfo {
  Kind kind;
  DType element;
};

constexpr auto kSlots = std::to_array<SlotInfo>({
    {Kind::Int, DType::UInt8},
    {Kind::Int, DType::Int32},
    {Kind::Int, DType::UInt32},
    {Kind::Int, DType::Int64},
    {Kind::Float, DType::Float32},
    {Kind::Text, DType::UInt8},
    {Kind::Ints, DType::Int32},
    {Kind::Ints, DType::UInt32},
    {Kind::Ints, DType::Int64},
    {Kind::Floats, DType::Float32},
    {Kind::Ints, DType::UInt8},
    {Kind::Ints, DType::UInt16},
});

}  // namespace

FlatBuffer::FlatBuffer(const ByteSource& file, uint64_t offset, uint64_t size, const char* format)
    : file_(file),
      offset_(offset),
      format_(format),
      budget_(kBudgetPerByte * size + kSpareBudget),
      stored_(DType::UInt8, {static_cast<int64_t>(size)}, offset) {
  if (offset > file.size() || size > file.size() - offset) {
    refuse("it is truncated, as its graph should take {} bytes from byte {}", {size, offset});
  }
}

void FlatBuffer::refuse(const char* pattern, FormatArgs args) const {
  invalid_model("the {} file is invalid: {}", {format_, format(pattern, args)});
}

void FlatBuffer::refuse_as_corrupt() const {
  refuse("the graph that starts at byte {} is truncated or corrupt", {offset_});
}

void FlatBuffer::refuse_unverified(flatbuffers::Verifier& verifier) const {
  // A verifier that has failed keeps its depth and its count of tables.
  if (verifier.VerifyComplexity()) refuse_as_corrupt();
  fail(ErrorCode::LimitExceeded,
       "the {} file's graphs are nested more than {} deep, or repeat far past its own size",
       {format_, kMaxNesting});
}

flatbuffers::Verifier FlatBuffer::make_verifier() {
  const std::span<const std::byte> all = bytes();
  flatbuffers::Verifier::Options options;
  options.max_depth = kTablesPerGraph * (kMaxNesting + 4);
  // A table takes four bytes or more, so only one that is shared over and over passes this.
  options.max_tables = static_cast<flatbuffers::uoffset_t>(all.size() / 2 + 2);
  return flatbuffers::Verifier(reinterpret_cast<const uint8_t*>(all.data()), all.size(), options);
}

uint64_t FlatBuffer::offset_of(const void* inside) {
  return offset_ + static_cast<uint64_t>(static_cast<const std::byte*>(inside) - bytes().data());
}

void FlatBuffer::spend(uint64_t bytes) {
  if (bytes > budget_) {
    fail(ErrorCode::LimitExceeded, "the {} file repeats its names and lists far past its own size",
         {format_});
  }
  budget_ -= bytes;
}

std::string FlatBuffer::text(const flatbuffers::String* text) {
  if (!text) return {};
  spend(text->size());
  return text->str();
}

Floats FlatBuffer::floats(const flatbuffers::Vector<float>* list) {
  if (!list) return {};
  spend(uint64_t{list->size()} * sizeof(float));
  return {list->data(), list->data() + list->size()};
}

Ints FlatBuffer::ints(const void* list, DType dtype) {
  if (!list) return {};
  const auto& stored = *static_cast<const flatbuffers::Vector<uint8_t>*>(list);
  const size_t size = stored.size() * size_of(dtype);
  spend(size);
  // A list of 64-bit numbers may be aligned to four bytes only.
  const Buffer aligned(size);
  std::memcpy(aligned.data(), stored.data(), size);
  Ints numbers(stored.size());
  read_elements(dtype, aligned.data(), 0, numbers);
  return numbers;
}

bool FlatBuffer::read_field(const void* table, size_t field, Slot slot, SourceAttribute& into) {
  const auto [kind, element] = kSlots[static_cast<size_t>(slot)];
  const auto* fields = static_cast<const flatbuffers::Table*>(table);
  const auto place = static_cast<flatbuffers::voffset_t>(4 + 2 * field);
  flatbuffers::Verifier verifier = make_verifier();
  // The schema's own verifier passes over a union's member that it does not know.
  if (fields && !fields->VerifyTableStart(verifier)) refuse_as_corrupt();
  const uint8_t* at = fields ? fields->GetAddressOf(place) : nullptr;
  const size_t width = size_of(element);
  into.kind = kind;
  if (kind == Kind::Int || kind == Kind::Float) {
    alignas(int64_t) std::array<std::byte, sizeof(int64_t)> bits{};
    if (at && !verifier.VerifyFromPointer(at, width)) refuse_as_corrupt();
    if (at) std::memcpy(bits.data(), at, width);
    if (kind == Kind::Float) {
      std::memcpy(&into.floats.emplace_back(), bits.data(), width);
    } else {
      read_elements(element, bits.data(), 0, std::span(&into.ints.emplace_back(), 1));
    }
    return at != nullptr;
  }
  if (at && !fields->VerifyOffset(verifier, place)) refuse_as_corrupt();
  const void* list = at ? fields->GetPointer<const void*>(place) : nullptr;
  if (at && !verifier.VerifyVectorOrString(static_cast<const uint8_t*>(list), width)) {
    refuse_as_corrupt();
  }
  if (kind == Kind::Text) into.texts = {text(static_cast<const flatbuffers::String*>(list))};
  if (kind == Kind::Ints) into.ints = ints(list, element);
  if (kind == Kind::Floats) {
    into.floats = floats(static_cast<const flatbuffers::Vector<float>*>(list));
  }
  return at != nullptr;
}

}  // namespace siskin
