#include "kernels/ordering/few_best.h"

#include <algorithm>

#include "kernels/simd_math.h"

// The first few of many short lines of floats. Each lane keeps a line's list in order by selects,
// since in a short line no branch on an element can be predicted.

namespace siskin {
namespace {

using namespace simd;

constexpr size_t kMostKept = 16;
constexpr size_t kLongestLine = 512;

SISKIN_INLINE I32 pick(I32 mask, I32 if_set, I32 if_clear) {
  return (I32)select(mask, (F32)if_set, (F32)if_clear);
}

/// Ordered as `key_of` has it, and never `INT32_MAX`, flipped or not.
SISKIN_INLINE I32 keys_of(F32 x) {
  using U32 = uint32_t __attribute__((vector_size(16)));
  const auto bits = (I32)select(x == x, x + F32{}, constant(NAN));
  return bits ^ (I32)((U32)(bits >> 31) >> 1);
}

SISKIN_KERNEL void rank_four_lines(const AroundAxis& lines, size_t k, bool largest,
                                   const Frame& frame, size_t first_line) {
  const size_t inner = lines.inner;
  const float* from[kLanes];
  size_t to[kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const size_t line = std::min(first_line + lane, lines.outer * inner - 1);
    from[lane] = frame.in<float>(0) + line / inner * lines.length * inner + line % inner;
    to[lane] = line / inner * k * inner + line % inner;
  }
  struct Slot {
    I32 keys;
    I32 places;
  };
  Slot best[kMostKept];
  for (size_t rank = 0; rank < k; ++rank) best[rank] = {I32{} + INT32_MAX, I32{}};
  const I32 flip = I32{} - (largest ? 1 : 0);
  for (size_t place = 0, at = 0; place < lines.length; ++place, at += inner) {
    const I32 keys = keys_of(F32{from[0][at], from[1][at], from[2][at], from[3][at]}) ^ flip;
    const I32 places = I32{} + static_cast<int32_t>(place);
    if (place > 16 * k && !wasm_v128_any_true((v128_t)(keys < best[k - 1].keys))) continue;
    // From the newcomer's rank on, each slot takes what it is handed and hands on what it had.
    Slot handed{keys, places};
    for (Slot* slot = best; slot != best + k; ++slot) {
      const Slot had = *slot;
      const I32 moves = keys < had.keys;
      *slot = {pick(moves, handed.keys, had.keys), pick(moves, handed.places, had.places)};
      handed = {pick(moves, had.keys, keys), pick(moves, had.places, places)};
    }
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    for (size_t rank = 0; rank < k; ++rank) {
      const int32_t place = best[rank].places[lane];
      frame.out<float>()[to[lane] + rank * inner] = from[lane][static_cast<size_t>(place) * inner];
      frame.out<int64_t>(1)[to[lane] + rank * inner] = place;
    }
  }
}

}  // namespace

bool few_best_pays(DType dtype, const AroundAxis& lines, size_t k) {
  return dtype == DType::Float32 && k <= kMostKept && lines.length <= kLongestLine &&
         lines.outer * lines.inner >= kLanes;
}

[[clang::minsize]] void add_few_best(TaskBuilder& b, const AroundAxis& lines, size_t k,
                                     bool largest) {
  b.parallel(divide_up(lines.outer * lines.inner, kLanes),
             static_cast<double>(20 + lines.length * (2 + k)),
             [=](const Frame& frame, size_t begin, size_t end) {
               for (; begin < end; ++begin)
                 rank_four_lines(lines, k, largest, frame, begin * kLanes);
             });
}

}  // namespace siskin
