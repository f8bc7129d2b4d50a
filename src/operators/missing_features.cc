#include "operators/missing_features.h"

#include "base/error.h"

namespace siskin {

void MissingFeatures::add(const std::string& feature, const char* noun, const std::string& name,
                          bool is_operator) {
  only_operators_ = only_operators_ && is_operator;
  uint32_t& place = places_[noun + feature];
  if (place == 0) {
    entries_.push_back({feature, noun, name, 0});
    place = static_cast<uint32_t>(entries_.size());
  }
  ++entries_[place - 1].count;
}

std::vector<std::string> MissingFeatures::features() const {
  std::vector<std::string> features;
  features.reserve(entries_.size());
  for (const Entry& entry : entries_) features.push_back(entry.feature);
  return features;
}

void MissingFeatures::report() const {
  if (empty()) return;
  std::vector<std::string> parts;
  parts.reserve(entries_.size());
  for (const auto& [feature, noun, name, count] : entries_) {
    parts.push_back(count == 1 ? format("{} ({} \"{}\")", {feature, noun, name})
                               : format("{} ({} {}s)", {feature, count, noun}));
  }
  unsupported(
      "this model needs {} {}{} that siskin lacks: {}.{}",
      {parts.size(), only_operators_ ? "operator" : "feature", parts.size() == 1 ? "" : "s",
       join(parts, ", "), only_operators_ ? " Supply them with the customOps option." : ""});
}

}  // namespace siskin
