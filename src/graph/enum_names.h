#pragma once

#include <array>
#include <cstddef>
#include <utility>

// The names of an enumeration's members, taken from how Clang spells a template's arguments. With
// them an attribute is printed, saved and checked without a second list to keep in step.

namespace siskin {
namespace enum_spelling {

inline constexpr size_t kMostMembers = 64;

/// Ends in "<Kind::Max, Kind::Sum, (Kind)2, (Kind)3>]".
template <auto... kValues>
consteval const char* spell() {
  return __PRETTY_FUNCTION__;
}

struct Names {
  std::array<char, kMostMembers * 24> text{};
  size_t length = 0;
};

consteval Names extract(const char* spelling) {
  Names names;
  size_t end = 0;
  while (*spelling != '<') ++spelling;
  for (const char* word = spelling; *spelling != ']'; ++spelling) {
    if (*spelling == ':' || *spelling == ')') word = spelling;
    if (*spelling != ',' && *spelling != '>') continue;
    if (*word == ':') {
      while (++word != spelling) names.text[end++] = *word;
      names.length = end;
    }
    names.text[end++] = ' ';
  }
  return names;
}

template <class Enum, size_t... kNumbers>
consteval auto names_of(std::index_sequence<kNumbers...> /*numbers*/) {
  constexpr Names kNames = extract(spell<static_cast<Enum>(kNumbers)...>());
  std::array<char, kNames.length + 1> text{};
  for (size_t i = 0; i < kNames.length; ++i) text[i] = kNames.text[i];
  return text;
}

}  // namespace enum_spelling

/// In the order of their numbers, with a space between them. A number without a member has "".
template <class Enum>
inline constexpr auto kEnumNames =
    enum_spelling::names_of<Enum>(std::make_index_sequence<enum_spelling::kMostMembers>());

}  // namespace siskin
