#pragma once

#include "formats/tflite/file.h"

namespace siskin::tflite {

/// A node with the operator's name, version and options, but no operands. An option that has its
/// default value may be absent.
SourceNode describe_operator(const File& file, const stored::Operator& op);

SourceAttribute& add_attribute(SourceNode& node, std::string_view name, SourceAttribute::Kind kind);
/// Takes the first of some words that spaces separate.
std::string_view take_word(std::string_view& words);

}  // namespace siskin::tflite
