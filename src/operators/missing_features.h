#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace siskin {

/// Gathers all that a model needs and the engine lacks, so that one error can list it.
class MissingFeatures {
 public:
  /// `noun` and `name` say who needs it: a "node", an "input" or an "output".
  void add(const std::string& feature, const char* noun, const std::string& name,
           bool is_operator = false);
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<std::string> features() const;
  /// Fails with `Unsupported` unless this is empty.
  void report() const;

 private:
  struct Entry {
    std::string feature;
    const char* noun;
    std::string first_name;
    size_t count;
  };
  std::vector<Entry> entries_;
  /// One more than each entry's place.
  std::unordered_map<std::string, uint32_t> places_;
  bool only_operators_ = true;
};

}  // namespace siskin
