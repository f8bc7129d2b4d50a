#pragma once

#include <string_view>

#include "formats/flat_buffer.h"

namespace siskin {

// TFLite and rten keep an operator's options in a table. Their readers describe each table by a row
// of text, and turn its fields into attributes.

/// Removes the text up to the first `separator` from `rest`, and gives it.
std::string_view take_until(std::string_view& rest, char separator = ' ');

SourceAttribute& add_attribute(SourceNode& node, std::string_view name, SourceAttribute::Kind kind);

/// Adds the fields from number `first` on, which a later schema must have brought. No formula
/// consumes them, so each is reported as unsupported.
void add_unknown_fields(FlatBuffer& buffer, const void* table, size_t first, SourceNode& node);

}  // namespace siskin
