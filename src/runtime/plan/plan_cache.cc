#include "runtime/plan/plan_cache.h"

#include "runtime/plan/plan.h"

namespace siskin {

std::shared_ptr<const Segment> PlanCache::find(const std::string& key) {
  const auto found = segments_.find(key);
  if (found == segments_.end()) return nullptr;
  found->second->last_used = planning_runs_;
  return found->second;
}

std::shared_ptr<const Segment> PlanCache::insert(const std::string& key,
                                                 std::shared_ptr<Segment> segment,
                                                 bool first_of_run) {
  constexpr uint64_t kRunsKept = 48;
  if (first_of_run) {
    ++planning_runs_;
    std::erase_if(segments_, [&](const auto& entry) {
      return entry.second->last_used + kRunsKept < planning_runs_;
    });
  }
  segment->serial = ++serial_;
  segment->last_used = planning_runs_;
  return segments_[key] = std::move(segment);
}

}  // namespace siskin
