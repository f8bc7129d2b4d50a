#include "formats/option_tables.h"

#include <algorithm>

namespace siskin {

std::string_view take_until(std::string_view& rest, char separator) {
  const std::string_view taken = rest.substr(0, rest.find(separator));
  rest.remove_prefix(std::min(rest.size(), taken.size() + 1));
  return taken;
}

SourceAttribute& add_attribute(SourceNode& node, std::string_view name,
                               SourceAttribute::Kind kind) {
  SourceAttribute& attribute = node.attributes.emplace_back();
  attribute.name = name;
  attribute.kind = kind;
  return attribute;
}

void add_unknown_fields(FlatBuffer& buffer, const void* table, size_t first, SourceNode& node) {
  constexpr size_t kFieldsSought = 8;
  for (size_t number = first; number < first + kFieldsSought; ++number) {
    SourceAttribute field;
    if (!buffer.read_field(table, number, FlatBuffer::Slot::Byte, field)) continue;
    field.name = format("field {}", {number});
    node.attributes.push_back(std::move(field));
  }
}

}  // namespace siskin
