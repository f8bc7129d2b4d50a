#include "runtime/plan/plan_cache.h"

#include "runtime/plan/plan.h"

namespace siskin {

std::shared_ptr<const Segment> PlanCache::find(const std::string& key) {
  const auto found = segments_.find(key);
  if (found == segments_.end() || !found->second.segment) return nullptr;
  found->second.last_used = planning_runs_;
  found->second.segment->recurs = true;
  return found->second.segment;
}

std::shared_ptr<const Segment> PlanCache::insert(const std::string& key,
                                                 std::shared_ptr<Segment> segment,
                                                 bool first_of_run) {
  constexpr uint64_t kRunsKept = 48;
  if (first_of_run) {
    ++planning_runs_;
    std::erase_if(segments_, [&](const auto& entry) {
      return entry.second.last_used + kRunsKept < planning_runs_;
    });
  }
  segment->serial = ++serial_;
  segment->key = key;
  segment->recurs = segments_.contains(key);
  segments_[key] = {segment, planning_runs_};
  return segment;
}

std::shared_ptr<Segment> PlanCache::take(const std::shared_ptr<const Segment>& segment) {
  if (segment->recurs || segment.use_count() != 2) return nullptr;
  const auto found = segments_.find(segment->key);
  if (found == segments_.end() || found->second.segment != segment) return nullptr;
  return std::move(found->second.segment);
}

}  // namespace siskin
