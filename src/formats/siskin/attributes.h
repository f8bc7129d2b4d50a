#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "formats/source_graph.h"

// Between a primitive's attributes and named ones, as a file has them.

namespace siskin::saved {

std::vector<SourceAttribute> named_attributes(const Attrs& attrs);

/// An attribute that is left out has its default. Fails with `Unsupported` on a primitive, an
/// attribute or a member of an enumeration that this version does not have.
Attrs make_primitive(std::string_view name, std::span<SourceAttribute> attributes);

}  // namespace siskin::saved
