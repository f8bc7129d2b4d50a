#include <algorithm>
#include <cmath>

#include "graph/ops/ordering.h"
#include "kernels/registry.h"

namespace siskin::kernels {
namespace {

/// An item settles this many candidates of one class.
constexpr size_t kBlock = 64;

struct Box {
  float top, left, bottom, right, area;
};

struct Candidate {
  float score;
  uint32_t box;
  /// The chosen boxes that its score accounts for.
  uint32_t compared;

  friend bool operator<(const Candidate& a, const Candidate& b) {
    return a.score < b.score || (a.score == b.score && a.box > b.box);
  }
};

struct Progress {
  size_t waiting;
  size_t chosen;
  size_t rows;
};

float overlap_of(const Box& a, const Box& b) {
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  if (!(height > 0 && width > 0)) return 0;
  const float shared = height * width;
  return shared / (a.area + b.area - shared);
}

/// Moves an entry of the heap down to where it belongs.
void sink(std::span<Candidate> heap, size_t at) {
  const Candidate sinking = heap[at];
  for (size_t child = 2 * at + 1; child < heap.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap.size() && heap[child] < heap[child + 1]) ++child;
    if (!(sinking < heap[child])) break;
    heap[at] = heap[child];
  }
  heap[at] = sinking;
}

/// Takes candidates from a heap, so that only those before the last choice are ever compared.
struct Suppression {
  op::Nms attrs;
  size_t classes;
  size_t boxes;
  size_t most;
  bool has_least_score;
  bool has_sigma;
  size_t progress_at;
  size_t heap_at;
  size_t chosen_at;

  [[nodiscard]] Box box_at(const Frame& frame, size_t index) const {
    const float* const given = frame.in<float>(0) + 4 * index;
    Box box{std::min(given[0], given[2]), std::min(given[1], given[3]),
            std::max(given[0], given[2]), std::max(given[1], given[3]), 0};
    if (attrs.centers) {
      box = {given[0] - given[2] / 2, given[1] - given[3] / 2, given[0] + given[2] / 2,
             given[1] + given[3] / 2, 0};
    }
    box.area = (box.bottom - box.top) * (box.right - box.left);
    return box;
  }

  void start(const Frame& frame, size_t line, Progress& progress) const {
    auto* const heap = frame.shared_at<Candidate>(heap_at);
    const float* const scores = frame.in<float>(1) + line * boxes;
    const float least = has_least_score ? *frame.in<float>(4) : 0;
    size_t count = 0;
    for (uint32_t box = 0; box < boxes; ++box) {
      if (scores[box] > least || !has_least_score) heap[count++] = {scores[box], box, 0};
    }
    for (size_t i = count / 2; i-- > 0;) sink({heap, count}, i);
    progress.waiting = count;
    progress.chosen = 0;
  }

  /// Chooses or drops one candidate.
  void settle(const Frame& frame, size_t line, Progress& progress) const {
    auto* const heap = frame.shared_at<Candidate>(heap_at);
    auto* const chosen = frame.shared_at<Box>(chosen_at);
    const float threshold = *frame.in<float>(3);
    const float sigma = has_sigma ? *frame.in<float>(5) : 0;
    for (Candidate& best = heap[0];; sink({heap, progress.waiting}, 0)) {
      const Box box = box_at(frame, line / classes * boxes + best.box);
      const float before = best.score;
      bool dropped = false;
      for (size_t i = progress.chosen; i-- > best.compared && !dropped;) {
        const float overlap = overlap_of(box, chosen[i]);
        dropped = overlap > threshold || (attrs.suppress_at_threshold && overlap == threshold);
        if (sigma > 0) best.score *= static_cast<float>(std::exp(-0.5 / sigma * overlap * overlap));
      }
      if (dropped || (has_least_score && !(best.score > *frame.in<float>(4)))) break;
      best.compared = progress.chosen;
      if (best.score < before) continue;
      chosen[progress.chosen++] = box;
      int64_t* const row = frame.out<int64_t>() + 3 * progress.rows;
      row[0] = static_cast<int64_t>(line / classes);
      row[1] = static_cast<int64_t>(line % classes);
      row[2] = best.box;
      frame.out<float>(1)[progress.rows++] = best.score;
      break;
    }
    heap[0] = heap[--progress.waiting];
    if (progress.waiting > 0) sink({heap, progress.waiting}, 0);
  }

  void operator()(const Frame& frame, size_t begin, size_t end) const {
    Progress& progress = *frame.shared_at<Progress>(progress_at);
    const size_t blocks = divide_up(boxes, kBlock);
    for (size_t item = begin; item < end; ++item) {
      if (item % blocks == 0) start(frame, item / blocks, progress);
      for (size_t i = 0; i < kBlock && progress.waiting > 0 && progress.chosen < most; ++i) {
        settle(frame, item / blocks, progress);
      }
    }
    *frame.out<int64_t>(2) = static_cast<int64_t>(progress.rows);
  }
};

}  // namespace

[[clang::minsize]] void prepare_nms(TaskBuilder& b) {
  b.task.kernel = "nms";
  const auto& attrs = b.attrs<op::Nms>();
  const Sizes scores = b.shape(1);
  const size_t rows = b.output_count(1);
  const size_t progress = b.reserve_shared(sizeof(Progress));
  b.serial(1, 1, [progress](const Frame& frame, size_t, size_t) {
    *frame.shared_at<Progress>(progress) = {};
    *frame.out<int64_t>(2) = 0;
  });
  if (rows == 0) return;
  if (attrs.zero_rest) {
    b.parallel(rows, 1, [](const Frame& frame, size_t begin, size_t end) {
      std::fill(frame.out<int64_t>() + 3 * begin, frame.out<int64_t>() + 3 * end, 0);
      std::fill(frame.out<float>(1) + begin, frame.out<float>(1) + end, 0.0f);
    });
  }
  const size_t lines = scores[0] * scores[1];
  const size_t most = rows / lines;
  b.serial(lines * divide_up(scores[2], kBlock), kBlock * (5 + 0.25 * static_cast<double>(most)),
           Suppression{attrs, scores[1], scores[2], most, b.has(4), b.has(5), progress,
                       b.reserve_shared(uint64_t{scores[2]} * sizeof(Candidate)),
                       b.reserve_shared(uint64_t{most} * sizeof(Box))});
}

}  // namespace siskin::kernels
