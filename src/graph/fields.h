#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

#include "base/arithmetic.h"
#include "base/function_ref.h"
#include "graph/enum_names.h"

namespace siskin {

/// A reference to one attribute of a primitive, so that comparing, printing and saving attributes
/// is written once for all primitives.
struct Field {
  /// `Byte` is a flag or an enumeration.
  enum class Kind : uint8_t { Byte, Int, Float, Ints, Floats, Text };

  // NOLINTBEGIN(google-explicit-constructor)
  template <class T>
    requires(sizeof(T) == 1 && std::is_scalar_v<T>)
  Field(T& value) : kind(Kind::Byte), is_flag(std::is_same_v<T, bool>), address(&value) {
    if constexpr (std::is_enum_v<T>) members = kEnumNames<T>.data();
  }
  Field(int64_t& value) : kind(Kind::Int), address(&value) {}
  Field(float& value) : kind(Kind::Float), address(&value) {}
  Field(siskin::Ints& value) : kind(Kind::Ints), address(&value) {}
  Field(siskin::Floats& value) : kind(Kind::Floats), address(&value) {}
  Field(std::string& value) : kind(Kind::Text), address(&value) {}
  // NOLINTEND(google-explicit-constructor)

  template <class T>
  [[nodiscard]] T& as() const {
    return *static_cast<T*>(address);
  }
  /// The memory that holds the value.
  [[nodiscard]] std::string_view bytes() const;

  Kind kind;
  bool is_flag = false;
  void* address;
  /// An enumeration's `kEnumNames`.
  const char* members = nullptr;
};

using FieldVisitor = FunctionRef<void(std::string_view name, Field field)>;

/// `names` is the list of `fields` as written in the source.
void visit_fields(FieldVisitor visit, std::string_view names, std::initializer_list<Field> fields);

}  // namespace siskin
