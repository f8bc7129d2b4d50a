#include "graph/import_budget.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/limits.h"

namespace siskin {
namespace {

constexpr uint64_t kSpareNodes = 200'000;
constexpr uint64_t kMostNodes = 4 * kMaxNodes;
constexpr uint64_t kSpareBytes = 32 << 20;
constexpr uint64_t kBytesPerFileByte = 64;

ImportBudget* current = nullptr;

}  // namespace

ImportBudget::Scope::Scope(ImportBudget& budget) : enclosing_(std::exchange(current, &budget)) {}

ImportBudget::Scope::~Scope() { current = enclosing_; }

void ImportBudget::admit(const ByteSource& file) {
  if (!current) return;
  const auto place = std::ranges::lower_bound(current->files_, &file);
  if (place != current->files_.end() && *place == &file) return;
  current->files_.insert(place, &file);
  current->file_bytes_ += file.size();
}

void ImportBudget::spend_node() {
  if (!current) return;
  const uint64_t most = std::min(kSpareNodes + current->file_bytes_, kMostNodes);
  if (++current->nodes_ <= most) return;
  fail(ErrorCode::LimitExceeded, "the model's {} bytes expand to more than {} primitives",
       {current->file_bytes_, most});
}

void ImportBudget::spend_bytes(uint64_t bytes) {
  if (!current) return;
  const uint64_t most = kSpareBytes + kBytesPerFileByte * current->file_bytes_;
  current->bytes_ += bytes;
  if (current->bytes_ <= most) return;
  fail(ErrorCode::LimitExceeded, "the model's {} bytes expand to more than {} bytes of weights",
       {current->file_bytes_, most});
}

}  // namespace siskin
