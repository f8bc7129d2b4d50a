#include "formats/siskin/attributes.h"

#include <array>

#include "base/error.h"
#include "graph/all_ops_generated.h"
#include "graph/primitives.h"

namespace siskin::saved {
namespace {

using Kind = SourceAttribute::Kind;

template <Primitive T>
Attrs with_defaults() {
  return T{};
}

constexpr std::array kDefaults{
#define SISKIN_DEFAULTS(name, ...) &with_defaults<op::name>,
    SISKIN_PRIMITIVES(SISKIN_DEFAULTS)
#undef SISKIN_DEFAULTS
};

/// Empty for a number that is no member.
std::string_view member_name(std::string_view members, size_t number) {
  for (; number > 0 && members.contains(' '); --number)
    members.remove_prefix(members.find(' ') + 1);
  return number > 0 ? "" : members.substr(0, members.find(' '));
}

void get(const Field& field, SourceAttribute& attribute) {
  using enum Field::Kind;
  if (field.members || field.kind == Text) {
    attribute.kind = Kind::Text;
    attribute.texts.emplace_back(field.members ? member_name(field.members, field.as<uint8_t>())
                                               : field.bytes());
  } else if (field.kind == Float || field.kind == Floats) {
    attribute.kind = field.kind == Float ? Kind::Float : Kind::Floats;
    attribute.floats =
        field.kind == Float ? siskin::Floats{field.as<float>()} : field.as<siskin::Floats>();
  } else if (field.kind == Ints) {
    attribute.kind = Kind::Ints;
    attribute.ints = field.as<siskin::Ints>();
  } else {
    attribute.kind = Kind::Int;
    attribute.ints = {field.kind == Int ? field.as<int64_t>() : int64_t{field.as<uint8_t>()}};
  }
}

void set_member(const Field& field, const SourceAttribute& attribute, std::string_view primitive) {
  const std::string& name = attribute.texts[0];
  for (uint8_t number = 0; number < enum_spelling::kMostMembers && !name.empty(); ++number) {
    field.as<uint8_t>() = number;
    if (member_name(field.members, number) == name) return;
  }
  unsupported("{} with {} \"{}\"", {primitive, attribute.name, name});
}

/// Says whether the attribute has the field's type.
bool set(const Field& field, SourceAttribute& attribute, std::string_view primitive) {
  using enum Field::Kind;
  if (field.members || field.kind == Text) {
    if (attribute.texts.empty()) return false;
    if (field.members) set_member(field, attribute, primitive);
    if (!field.members) field.as<std::string>() = attribute.texts[0];
  } else if (field.kind == Floats) {
    field.as<siskin::Floats>() = std::move(attribute.floats);
  } else if (field.kind == Ints) {
    field.as<siskin::Ints>() = std::move(attribute.ints);
  } else if (field.kind == Float) {
    if (attribute.floats.size() != 1) return false;
    field.as<float>() = attribute.floats[0];
  } else {
    if (attribute.ints.size() != 1) return false;
    const int64_t number = attribute.ints[0];
    if (field.kind == Int) {
      field.as<int64_t>() = number;
    } else {
      field.as<uint8_t>() = static_cast<uint8_t>(number);
      return number >= 0 && number <= (field.is_flag ? 1 : UINT8_MAX);
    }
  }
  return true;
}

}  // namespace

std::vector<SourceAttribute> named_attributes(const Attrs& attrs) {
  std::vector<SourceAttribute> attributes;
  attrs.visit([&](std::string_view name, Field field) {
    attributes.emplace_back().name = name;
    get(field, attributes.back());
  });
  return attributes;
}

Attrs make_primitive(std::string_view name, std::span<SourceAttribute> attributes) {
  size_t op = 0;
  while (op < kDefaults.size() && primitive(static_cast<Op>(op)).name != name) ++op;
  if (op == kDefaults.size() || static_cast<Op>(op) == Op::Unsupported) {
    unsupported("the primitive \"{}\"", {name});
  }
  const Attrs attrs = kDefaults[op]();
  attrs.visit([&](std::string_view field_name, Field field) {
    for (SourceAttribute& attribute : attributes) {
      if (attribute.consumed || attribute.name != field_name) continue;
      if (!set(field, attribute, name)) {
        invalid_model("the attribute \"{}\" has the wrong type", {field_name});
      }
      attribute.consumed = true;
      return;
    }
  });
  for (const SourceAttribute& attribute : attributes) {
    if (!attribute.consumed) unsupported("the attribute \"{}\" of {}", {attribute.name, name});
  }
  return attrs;
}

}  // namespace siskin::saved
