#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>

#include "base/error.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

/// An open-addressed table of row numbers, in which `count` marks a free place.
struct KeyTable {
  const char* keys;
  uint32_t count;
  size_t width;

  [[nodiscard]] size_t places() const { return std::bit_ceil(size_t{count} + count / 2 + 1); }

  uint32_t& place_of(uint32_t* rows, const char* key) const {
    const size_t mask = places() - 1;
    for (size_t at = std::hash<std::string_view>()({key, width});; ++at) {
      uint32_t& row = rows[at & mask];
      if (row == count || std::memcmp(keys + row * width, key, width) == 0) return row;
    }
  }
};

[[clang::minsize]] KeyTable table_of(const Type& keys) {
  if (!keys.data) unsupported("keys that are not constant");
  const Ints shape = *keys.sizes();
  return {keys.data->as<char>(), static_cast<uint32_t>(shape[0]), byte_size(keys.dtype, shape[1])};
}

}  // namespace

[[clang::minsize]] std::optional<PackedWeights> pack_find(const Call& call) {
  const KeyTable table = table_of(call.input(1));
  Buffer rows(uint64_t{table.places()} * sizeof(uint32_t));
  std::fill_n(rows.as<uint32_t>(), table.places(), table.count);
  for (uint32_t row = 0; row < table.count; ++row) {
    table.place_of(rows.as<uint32_t>(), table.keys + row * table.width) = row;
  }
  return PackedWeights{std::move(rows)};
}

[[clang::minsize]] void prepare_find(TaskBuilder& b) {
  b.task.kernel = "find";
  const auto own = b.packed ? nullptr : std::make_shared<Buffer>(std::move(pack_find(b)->data));
  auto* const rows = (own ? *own : b.packed->data).as<uint32_t>();
  b.parallel(b.output_count(), 30,
             [own, rows, table = table_of(b.input(1))](const Frame& frame, size_t i, size_t end) {
               for (; i < end; ++i) {
                 frame.out<int64_t>()[i] =
                     table.place_of(rows, frame.in<char>(0) + i * table.width);
               }
             });
}

}  // namespace siskin::kernels
