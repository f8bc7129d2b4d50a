// A few queries at a time go through both products and the softmax, so only their rows of scores
// exist. Many queries share packed keys and values; a few read them where they lie.

#include "graph/ops/attention.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "kernels/attention/growing.h"
#include "kernels/attention/rows.h"
#include "kernels/gemm/gemm.h"
#include "kernels/registry.h"
#include "kernels/simd.h"

namespace siskin::kernels {
namespace {

using enum op::Attention::Operand;
using attention::Matrix;
using gemm::kColumns;

/// The queries of one item: neighbouring positions if packed, and else heads that share their keys.
constexpr size_t kPackedRows = 2 * gemm::kRows;
constexpr size_t kDirectRows = 4;
/// Up to this many queries for each head, packing costs more than it saves.
constexpr size_t kMostDirectQueries = 2;
/// So many keys stay in the first-level cache while the heads that share them take turns.
constexpr size_t kKeyBlock = 32;

/// An operand as [batch, head, row, column]. An axis of size 1 has the stride 0.
struct Layout {
  std::array<size_t, 4> sizes = {1, 1, 1, 1};
  std::array<size_t, 4> strides = {};
  bool grows = false;

  Layout() = default;
  [[clang::minsize]] Layout(const Type& type, bool heads_inside) : grows(type.growing) {
    size_t stride = 1;
    for (size_t axis = 4, given = type.shape->size(); given > 0;) {
      sizes[--axis] = static_cast<size_t>((*type.shape)[--given].value());
      strides[axis] = sizes[axis] == 1 ? 0 : stride;
      stride *= sizes[axis];
    }
    if (!heads_inside) return;
    std::swap(sizes[1], sizes[2]);
    std::swap(strides[1], strides[2]);
  }

  [[nodiscard]] size_t matrices() const { return sizes[0] * sizes[1]; }
  [[nodiscard]] size_t offset(size_t batch, size_t head, size_t row) const {
    return batch * strides[0] + head * strides[1] + row * strides[2];
  }
  [[nodiscard]] Matrix matrix(const std::byte* value, size_t index) const {
    const float* data = grows ? reinterpret_cast<const float*>(GrowingTensor::at(value).head(index))
                              : reinterpret_cast<const float*>(value) +
                                    offset(index / sizes[1], index % sizes[1], 0);
    return {data, strides[2], sizes[3]};
  }
};

struct Query {
  size_t batch;
  size_t head;
  size_t row;
};

/// Some of the keys.
struct Span {
  size_t begin;
  size_t end;
};

class Attention {
 public:
  [[clang::minsize]] explicit Attention(TaskBuilder& b)
      : attrs_(b.attrs<op::Attention>()),
        q_(b.input(kQuery), attrs_.has_heads_inside(kQuery)),
        k_(b.input(kKey), attrs_.has_heads_inside(kKey)),
        v_(b.input(kValue), attrs_.has_heads_inside(kValue)),
        y_(b.output(), attrs_.has_heads_inside(op::Attention::kResult)),
        keys_(v_.sizes[2]),
        group_(y_.sizes[1] / std::max(k_.sizes[1], v_.sizes[1])),
        packs_(y_.sizes[2] > kMostDirectQueries),
        score_stride_(round_up(keys_, kColumns) + kColumns) {
    for (size_t i = kMask; i <= kSinks; ++i) counts_[i] = b.has(i) ? b.count(i) : 0;
    if (b.has(kMask)) mask_ = Layout(b.input(kMask), false);
    if (attrs_.scale == 0) attrs_.scale = 1 / std::sqrt(static_cast<float>(q_.sizes[3]));
    tiles_ = packs_ ? divide_up(y_.sizes[2], kPackedRows) : divide_up(group_, kDirectRows);
    rows_ = packs_ ? std::min(y_.sizes[2], kPackedRows) : divide_up(group_, tiles_);
    if (!packs_) tiles_ = divide_up(group_, rows_);
    scores_ = b.reserve_local(uint64_t{rows_} * score_stride_ * sizeof(float));
    if (!packs_) {
      sums_ = b.reserve_local(uint64_t{rows_} * sum_stride() * sizeof(float));
      return;
    }
    const uint64_t key_floats = gemm::packed_floats(k_.sizes[3], keys_);
    const uint64_t value_floats = gemm::packed_floats(keys_, v_.sizes[3]);
    packed_ = {b.reserve_shared(key_floats * k_.matrices() * sizeof(float)),
               b.reserve_shared(value_floats * v_.matrices() * sizeof(float))};
    packed_floats_ = {static_cast<size_t>(key_floats), static_cast<size_t>(value_floats)};
  }

  [[clang::minsize]] static void add_phases(TaskBuilder& b,
                                            const std::shared_ptr<const Attention>& self) {
    const Attention& a = *self;
    const double each =
        static_cast<double>(a.keys_) * static_cast<double>(a.q_.sizes[3] + a.v_.sizes[3]);
    b.task.kernel = a.packs_ ? "tiled attention" : "direct attention";
    b.task.flops = 2 * each * static_cast<double>(a.y_.matrices() * a.y_.sizes[2]);
    for (size_t side = 0; a.packs_ && side < 2; ++side) {
      b.parallel((side == 0 ? a.k_ : a.v_).matrices() * a.panels(side),
                 10.0 + static_cast<double>(side == 0 ? a.k_.sizes[3] : a.keys_),
                 [self, side](const Frame& frame, size_t begin, size_t end) {
                   self->pack(frame, side, begin, end);
                 });
    }
    const double row_nanoseconds =
        20 + gemm::nanoseconds(a.packs_ ? each : 3 * each) + 0.5 * static_cast<double>(a.keys_);
    b.parallel(a.packs_ ? a.y_.matrices() * a.tiles_
                        : a.y_.matrices() / a.group_ * a.y_.sizes[2] * a.tiles_,
               row_nanoseconds * static_cast<double>(a.rows_),
               [self](const Frame& frame, size_t begin, size_t end) {
                 for (; begin < end; ++begin)
                   self->packs_ ? self->attend_packed(frame, begin) : self->attend(frame, begin);
               });
  }

 private:
  [[nodiscard]] size_t sum_stride() const { return round_up(v_.sizes[3], kColumns); }
  /// Of one matrix of keys (side 0) or of values.
  [[nodiscard]] size_t panels(size_t side) const {
    return divide_up(side == 0 ? keys_ : v_.sizes[3], kColumns);
  }
  [[nodiscard]] size_t matrix_of(const Layout& layout, Query query) const {
    return (layout.sizes[0] == 1 ? 0 : query.batch) * layout.sizes[1] +
           (layout.sizes[1] == 1 ? 0 : query.head / group_);
  }
  [[nodiscard]] float* packed(const Frame& frame, size_t side, size_t matrix) const {
    return frame.shared_at<float>(packed_[side]) + matrix * packed_floats_[side];
  }
  template <class T>
  [[nodiscard]] T entry(const Frame& frame, size_t operand, size_t index, T absent) const {
    return counts_[operand] == 0 ? absent : frame.in<T>(operand)[counts_[operand] > 1 ? index : 0];
  }

  void pack(const Frame& frame, size_t side, size_t begin, size_t end) const {
    const size_t count = panels(side);
    while (begin < end) {
      const size_t index = begin / count;
      const size_t stop = std::min(end, (index + 1) * count);
      const Matrix m = (side == 0 ? k_ : v_).matrix(frame.in(kKey + side), index);
      gemm::pack(side == 0 ? gemm::Weights{m.data, m.columns, keys_, 1, m.stride}
                           : gemm::Weights{m.data, keys_, m.columns, m.stride, 1},
                 packed(frame, side, index), begin - index * count, stop - index * count);
      begin = stop;
    }
  }

  [[nodiscard]] Span visible(const Frame& frame, Query query) const {
    const auto keys = static_cast<int64_t>(keys_);
    const int64_t length = entry(frame, kLengths, query.batch, keys);
    if (length < 0 || length > keys)
      run_failed("a sequence has the length {}, but there are {} keys", {length, keys});
    if (!attrs_.causal) return {0, static_cast<size_t>(length)};
    const auto start = entry<int64_t>(frame, kStarts, query.batch, 0);
    const int64_t after = std::max<int64_t>(std::min<int64_t>(start, INT32_MAX) + query.row + 1, 0);
    const int64_t end = std::min(after, length);
    const int64_t begin =
        attrs_.window > 0 ? std::clamp<int64_t>(after - attrs_.window, 0, end) : 0;
    return {static_cast<size_t>(begin), static_cast<size_t>(end)};
  }

  /// Makes weights of the scores of these keys, and returns the factor for the result.
  float weigh(const Frame& frame, Query query, float* scores, Span keys) const {
    const float* mask = nullptr;
    if (counts_[kMask] > 0) {
      mask = frame.in<float>(kMask) + mask_.offset(query.batch, query.head, query.row) +
             keys.begin * mask_.strides[3];
    }
    const float sum = attention::weigh(scores + keys.begin, keys.end - keys.begin,
                                       {attrs_.scale, attrs_.softcap, mask, mask_.strides[3],
                                        entry(frame, kSinks, query.head, -INFINITY)});
    using enum op::Attention::Zeros;
    if (sum == 0) return attrs_.zeros == Never && keys_ > 0 ? NAN : 0;
    if (attrs_.zeros != IfNan || !std::isnan(sum)) return 1 / sum;
    std::fill(scores + keys.begin, scores + keys.end, 0);
    return 0;
  }

  SISKIN_KERNEL void attend_packed(const Frame& frame, size_t item) const {
    const size_t heads = y_.sizes[1];
    const Query first{item / tiles_ / heads, item / tiles_ % heads, item % tiles_ * rows_};
    const size_t rows = std::min(rows_, y_.sizes[2] - first.row);
    const auto query = [&](size_t i) { return Query{first.batch, first.head, first.row + i}; };
    const size_t begin = visible(frame, first).begin / kColumns * kColumns;
    const size_t end = visible(frame, query(rows - 1)).end;
    auto* const scores = frame.local_at<float>(scores_);
    if (begin < end) {
      const gemm::Panels keys{packed(frame, 0, matrix_of(k_, first)), k_.sizes[3]};
      gemm::multiply(rows, end - begin,
                     frame.in<float>(kQuery) + q_.offset(first.batch, first.head, first.row),
                     q_.strides[2], keys.from_column(begin), scores + begin, score_stride_);
    }
    std::array<float, kPackedRows> factors;
    for (size_t i = 0; i < rows; ++i) {
      float* const row = scores + i * score_stride_;
      const Span own = visible(frame, query(i));
      factors[i] = weigh(frame, query(i), row, own);
      if (own.begin > 0) std::fill_n(row, own.begin, 0);
      if (own.end < end) std::fill(row + own.end, row + end, 0);
    }
    float* const y = frame.out<float>() + y_.offset(first.batch, first.head, first.row);
    const gemm::Panels values{packed(frame, 1, matrix_of(v_, first)), keys_};
    const size_t columns = v_.sizes[3];
    // The first rows of a panel are a panel too, but not one that the next follows.
    const size_t width = end == keys_ ? columns : kColumns;
    for (size_t column = 0; column < columns; column += width) {
      gemm::multiply(rows, std::min(width, columns - column), scores, score_stride_,
                     {values.from_column(column).data, end}, y + column, y_.strides[2]);
    }
    for (size_t i = 0; i < rows; ++i)
      attention::scale_row(y + i * y_.strides[2], factors[i], columns, y + i * y_.strides[2]);
  }

  SISKIN_KERNEL void attend(const Frame& frame, size_t item) const {
    const size_t in_group = item % tiles_ * rows_;
    const size_t head = item / tiles_ / y_.sizes[2] * group_ + in_group;
    const Query first{head / y_.sizes[1], head % y_.sizes[1], item / tiles_ % y_.sizes[2]};
    const size_t rows = std::min(rows_, group_ - in_group);
    const Span keys = visible(frame, first);
    const auto scores = [&](size_t i) {
      return frame.local_at<float>(scores_) + i * score_stride_;
    };
    const auto sums = [&](size_t i) { return frame.local_at<float>(sums_) + i * sum_stride(); };
    const auto for_each_block = [&](Matrix matrix, auto visit) {
      for (size_t key = keys.begin; key < keys.end; key += kKeyBlock) {
        const Matrix block{matrix.data + key * matrix.stride, matrix.stride, matrix.columns};
        for (size_t i = 0; i < rows; ++i) visit(i, key, block, std::min(kKeyBlock, keys.end - key));
      }
    };

    const float* q = frame.in<float>(kQuery) + q_.offset(first.batch, first.head, first.row);
    for_each_block(k_.matrix(frame.in(kKey), matrix_of(k_, first)),
                   [&](size_t i, size_t key, Matrix block, size_t count) {
                     attention::multiply_keys(q + i * q_.strides[1], block, count, scores(i) + key);
                   });
    std::array<float, kDirectRows> factors;
    for (size_t i = 0; i < rows; ++i)
      factors[i] = weigh(frame, {first.batch, first.head + i, first.row}, scores(i), keys);
    std::fill(sums(0), sums(rows), 0);
    for_each_block(v_.matrix(frame.in(kValue), matrix_of(v_, first)),
                   [&](size_t i, size_t key, Matrix block, size_t count) {
                     attention::add_values(scores(i) + key, block, count, sums(i));
                   });
    for (size_t i = 0; i < rows; ++i) {
      attention::scale_row(sums(i), factors[i], v_.sizes[3],
                           frame.out<float>() + y_.offset(first.batch, first.head + i, first.row));
    }
  }

  op::Attention attrs_;
  Layout q_;
  Layout k_;
  Layout v_;
  Layout y_;
  Layout mask_;
  /// The elements of each optional operand.
  std::array<size_t, kSinks + 1> counts_ = {};
  size_t keys_;
  /// How many heads share their keys and values.
  size_t group_;
  bool packs_;
  size_t score_stride_;
  /// The items for each head (packed) or for each group and position, and the queries of each.
  size_t tiles_ = 0;
  size_t rows_ = 0;
  /// Offsets in local and in shared memory.
  size_t scores_ = 0;
  size_t sums_ = 0;
  std::array<size_t, 2> packed_ = {};
  std::array<size_t, 2> packed_floats_ = {};
};

}  // namespace

[[clang::minsize]] void prepare_attention(TaskBuilder& b) {
  Attention::add_phases(b, std::make_shared<const Attention>(b));
}

}  // namespace siskin::kernels
