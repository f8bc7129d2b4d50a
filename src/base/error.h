#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace siskin {

enum class ErrorCode : uint8_t {
  InvalidModel,
  Unsupported,
  InvalidInput,
  RunFailed,
  LimitExceeded,
  OutOfMemory,
};

/// The code as the public API spells it, such as "INVALID_MODEL".
const char* name_of(ErrorCode code);

/// The engine throws this, or `std::bad_alloc` from a standard container.
struct Error {
  ErrorCode code;
  std::string message;
};

/// One argument of `format`. Erasing the type keeps each call site a few bytes long.
class FormatArg {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  FormatArg(std::integral auto number) : number_(static_cast<int64_t>(number)) {}
  FormatArg(std::string_view text) : kind_(Kind::Text), text_(text) {}
  FormatArg(const char* text) : FormatArg(std::string_view(text)) {}
  FormatArg(const std::string& text) : FormatArg(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  void append_to(std::string& out) const;

 private:
  enum class Kind : uint8_t { Number, Text };
  Kind kind_ = Kind::Number;
  int64_t number_ = 0;
  std::string_view text_;
};

using FormatArgs = std::initializer_list<FormatArg>;

/// Replaces each `{}` with the next argument.
std::string format(const char* pattern, FormatArgs args);
std::string join(std::span<const std::string> parts, std::string_view separator);

[[noreturn]] void fail(ErrorCode code, const char* pattern, FormatArgs args = {});
[[noreturn]] void invalid_model(const char* pattern, FormatArgs args = {});
[[noreturn]] void unsupported(const char* pattern, FormatArgs args = {});
[[noreturn]] void run_failed(const char* pattern, FormatArgs args = {});

}  // namespace siskin
