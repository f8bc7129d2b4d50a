#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>

namespace siskin {

struct Segment;

/// A routine's segments, by the shapes and contents that they were planned for. A segment goes once
/// a number of runs have needed new ones without using it, so shapes that recur stay planned.
class PlanCache {
 public:
  std::shared_ptr<const Segment> find(const std::string& key);
  /// `first_of_run` is set for the first segment that a run had to plan.
  std::shared_ptr<const Segment> insert(const std::string& key, std::shared_ptr<Segment> segment,
                                        bool first_of_run);
  /// Gives a segment up for revision, unless it recurs or someone besides the caller holds it.
  std::shared_ptr<Segment> take(const std::shared_ptr<const Segment>& segment);

 private:
  struct Entry {
    /// Null once it is taken: the key stays, to tell whether it comes again.
    std::shared_ptr<Segment> segment;
    uint64_t last_used = 0;
  };
  std::unordered_map<std::string, Entry> segments_;
  uint64_t planning_runs_ = 0;
  uint64_t serial_ = 0;
};

}  // namespace siskin
