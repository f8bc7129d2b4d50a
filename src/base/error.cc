#include "base/error.h"

#include <array>

namespace siskin {

const char* name_of(ErrorCode code) {
  static constexpr std::array kNames{"INVALID_MODEL", "UNSUPPORTED",    "INVALID_INPUT",
                                     "RUN_FAILED",    "LIMIT_EXCEEDED", "OUT_OF_MEMORY"};
  return kNames[static_cast<size_t>(code)];
}

void FormatArg::append_to(std::string& out) const {
  if (kind_ == Kind::Text) {
    out += text_;
  } else {
    out += std::to_string(number_);
  }
}

std::string format(const char* pattern, FormatArgs args) {
  std::string out;
  std::string_view rest = pattern;
  for (const FormatArg& arg : args) {
    const size_t at = rest.find("{}");
    if (at == std::string_view::npos) break;
    out += rest.substr(0, at);
    arg.append_to(out);
    rest.remove_prefix(at + 2);
  }
  return out += rest;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

void fail(ErrorCode code, const char* pattern, FormatArgs args) {
  throw Error{code, format(pattern, args)};
}

void invalid_model(const char* pattern, FormatArgs args) {
  fail(ErrorCode::InvalidModel, pattern, args);
}

void unsupported(const char* pattern, FormatArgs args) {
  fail(ErrorCode::Unsupported, pattern, args);
}

void run_failed(const char* pattern, FormatArgs args) { fail(ErrorCode::RunFailed, pattern, args); }

}  // namespace siskin
