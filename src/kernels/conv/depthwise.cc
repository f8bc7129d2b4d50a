#include "kernels/conv/depthwise.h"

#include <algorithm>

#include "kernels/elementwise/chain.h"
#include "kernels/simd.h"

// Depthwise convolution in strips of neighbouring pixels, which share their loads. XNNPACK's kernel
// does one pixel a step, and loads each input once per tap (bench/kernels has the comparison).

namespace siskin::conv {
namespace {

using namespace simd;

size_t first_channel(size_t vector, size_t channels) {
  return std::min(vector * kLanes, std::max(channels, kLanes) - kLanes);
}

template <size_t kCount>
SISKIN_INLINE void clamp_sums(const Strips& s, F32 (&sums)[kCount]) {
  if (!s.clamp) return;
  const F32 low = splat(s.clamp->alpha);
  const F32 high = splat(s.clamp->beta);
#pragma unroll
  for (F32& sum : sums) sum = in_order(clamp(sum, low, high));
}

/// `kStrip` pixels from `x` on, or at an edge `count` of them, with the padding left out.
template <int kWidth, int kStride, bool kAtEdge>
SISKIN_KERNEL void convolve_strip(const Strips& s, int x, int count, float* out) {
  constexpr int kColumns = (kStrip - 1) * kStride + kWidth;
  const size_t channels = s.channels;
  const size_t pixel = channels * sizeof(float);
  const int left = x * kStride - s.x.pad;
  unsigned inside = 0;
  if constexpr (kAtEdge) {
    for (int column = 0; column < kColumns; ++column)
      inside |= unsigned{s.x.contains(left + column)} << column;
  }
  // An integer, as it may lie before the input.
  const uintptr_t start =
      reinterpret_cast<uintptr_t>(s.input) + static_cast<uintptr_t>(left) * pixel;
  const float* vector_weights = s.weights;
  for (size_t next = 0; next < channels; next += kLanes, vector_weights += s.floats_per_vector) {
    const size_t channel = std::min(next, channels - kLanes);
    F32 sums[kStrip];
#pragma unroll
    for (F32& sum : sums) sum = load(vector_weights);
    for (const KernelRow* row = s.rows; row != s.rows_end; ++row) {
      F32 taps[kWidth];
#pragma unroll
      for (int k = 0; k < kWidth; ++k) taps[k] = load(vector_weights + row->weights + k * kLanes);
      uintptr_t at = start + row->input + channel * sizeof(float);
#pragma unroll
      for (int column = 0; column < kColumns; ++column, at += pixel) {
        if (kAtEdge && ((inside >> column) & 1) == 0) continue;
        const F32 value =
            load(reinterpret_cast<const float*>(at));  // NOLINT(performance-no-int-to-ptr)
#pragma unroll
        for (int i = 0; i < kStrip; ++i) {
          const int k = column - i * kStride;
          if (k >= 0 && k < kWidth) sums[i] = in_order(multiply_add(value, taps[k], sums[i]));
        }
      }
    }
    clamp_sums(s, sums);
    float* to = out + channel;
#pragma unroll
    for (int i = 0; i < kStrip; ++i, to += channels) {
      if (!kAtEdge || i < count) store(to, sums[i]);
    }
  }
}

/// Any window and any number of channels, a pixel at a time.
SISKIN_KERNEL void convolve_pixels(const Strips& s, int x, int count, float* out) {
  for (const int end = x + count; x < end; ++x, out += s.channels) {
    const auto [first, count_inside, start] = s.x.inside(x);
    const int last = first + count_inside;
    const size_t step = static_cast<size_t>(s.x.dilation) * s.channels;
    for (size_t vector = 0; vector * kLanes < s.channels; ++vector) {
      const size_t channel = first_channel(vector, s.channels);
      const float* weights = s.weights + vector * s.floats_per_vector;
      F32 sum = load(weights);
      for (const KernelRow* row = s.rows; row != s.rows_end && first < last; ++row) {
        const float* from = reinterpret_cast<const float*>(s.input + row->input) +
                            static_cast<size_t>(start) * s.channels + channel;
        // Summed apart, so that the rows do not wait for each other.
        F32 row_sum = splat(0);
        for (int k = first; k < last; ++k, from += step) {
          row_sum = multiply_add(
              load(from), load(weights + row->weights + static_cast<size_t>(k) * kLanes), row_sum);
        }
        sum += row_sum;
      }
      if (s.clamp) sum = clamp(sum, splat(s.clamp->alpha), splat(s.clamp->beta));
      if (s.channels < kLanes) {
        store_first(out, sum, s.channels);
      } else {
        store(out + channel, sum);
      }
    }
  }
}

/// Any window, away from the edges: the pixels share each weight, but no load. A single channel
/// with stride 1 has four pixels in a vector instead.
SISKIN_KERNEL void convolve_any_strip(const Strips& s, int x, int /*count*/, float* out) {
  const size_t out_step = std::max(s.channels, kLanes);
  const size_t in_step = out_step * static_cast<size_t>(s.x.stride);
  const size_t tap_step = s.channels * static_cast<size_t>(s.x.dilation);
  for (size_t vector = 0; vector * kLanes < s.channels; ++vector) {
    const size_t channel = first_channel(vector, s.channels);
    const float* weights = s.weights + vector * s.floats_per_vector;
    F32 sums[kStrip];
#pragma unroll
    for (F32& sum : sums) sum = load(weights);
    for (const KernelRow* row = s.rows; row != s.rows_end; ++row) {
      const float* from = reinterpret_cast<const float*>(s.input + row->input) +
                          static_cast<size_t>(s.x.source(x)) * s.channels + channel;
      const float* tap = weights + row->weights;
      for (const float* end = tap + static_cast<size_t>(s.x.kernel) * kLanes; tap != end;
           tap += kLanes, from += tap_step) {
        const F32 weight = load(tap);
        const float* at = from;
#pragma unroll
        for (F32& sum : sums) {
          sum = in_order(multiply_add(load(at), weight, sum));
          at += in_step;
        }
      }
    }
    clamp_sums(s, sums);
#pragma unroll
    for (size_t i = 0; i < kStrip; ++i) store(out + channel + i * out_step, sums[i]);
  }
}

using StripKernel = void (*)(const Strips&, int x, int count, float* out);

struct StripKernels {
  StripKernel inside = convolve_pixels;
  StripKernel at_edge = convolve_pixels;
  int length = kStrip;
};

template <int kWidth, int kStride>
constexpr StripKernels kStrips{convolve_strip<kWidth, kStride, false>,
                               convolve_strip<kWidth, kStride, true>};

StripKernels kernels_for(size_t channels, const SlidingAxis& x) {
  if (channels == 1 && x.stride == 1) return {convolve_any_strip, convolve_pixels, kStrip * kLanes};
  if (channels < kLanes) return {};
  if (x.dilation == 1 && x.stride <= 2) {
    if (x.kernel == 3) return x.stride == 1 ? kStrips<3, 1> : kStrips<3, 2>;
    if (x.kernel == 5) return x.stride == 1 ? kStrips<5, 1> : kStrips<5, 2>;
    if (x.kernel == 7 && x.stride == 1) return kStrips<7, 1>;
  }
  return {convolve_any_strip};
}

void pack_vectors(const float* weights, const float* bias, size_t channels, size_t taps,
                  float* packed, size_t begin, size_t end) {
  for (size_t vector = begin; vector < end; ++vector) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      const size_t channel = std::min(first_channel(vector, channels) + lane, channels - 1);
      float* to = packed + vector * floats_per_vector(taps) + lane;
      to[0] = bias ? bias[channel] : 0;
      for (size_t tap = 0; tap < taps; ++tap)
        to[(tap + 1) * kLanes] = weights[channel * taps + tap];
    }
  }
}

uint64_t packed_bytes(size_t channels, size_t taps) {
  return uint64_t{divide_up(channels, kLanes)} * (uint64_t{taps} + 1) * kLanes * sizeof(float);
}

}  // namespace

size_t floats_per_vector(size_t taps) { return (taps + 1) * kLanes; }

Buffer pack_strips(const float* weights, const float* bias, size_t channels, size_t taps) {
  Buffer packed(packed_bytes(channels, taps));
  pack_vectors(weights, bias, channels, taps, packed.as<float>(), 0, divide_up(channels, kLanes));
  return packed;
}

KernelRow* list_rows(const Geometry& g, Geometry::Line line, KernelRow* rows,
                     FunctionRef<size_t(int kz, int y, size_t offset)> locate) {
  size_t weights = kLanes;
  for (int kz = 0; kz < g.z.kernel; ++kz) {
    for (int ky = 0; ky < g.y.kernel; ++ky, weights += static_cast<size_t>(g.x.kernel) * kLanes) {
      const int z = g.z.source(line.z, kz);
      const int y = g.y.source(line.y, ky);
      if (g.z.contains(z) && g.y.contains(y))
        *rows++ = {locate(kz, y, g.input_offset(line.image, z, y)) * sizeof(float), weights};
    }
  }
  return rows;
}

void convolve_line(const Strips& s, int from, int to, float* out) {
  const StripKernels kernels = kernels_for(s.channels, s.x);
  // The windows from `low` up to `high` lie inside the input.
  const int low = std::max(from, divide_up(std::max(s.x.pad, 0), s.x.stride));
  const int slack = s.x.input + s.x.pad - s.x.extent();
  const int high = slack < 0 ? 0 : std::min(to, slack / s.x.stride + 1);
  const bool edge_is_slow = kernels.at_edge == convolve_pixels && kernels.inside != convolve_pixels;
  for (int x = from; x < to;) {
    // Where edges are slow, a last strip steps back over pixels that are done.
    if (edge_is_slow && x + 1 < high && high - low >= kernels.length)
      x = std::min(x, high - kernels.length);
    const bool inside = x >= low && x + kernels.length <= high;
    const int count = !inside && edge_is_slow ? 1 : std::min(kernels.length, to - x);
    (inside ? kernels.inside : kernels.at_edge)(s, x, count,
                                                out + static_cast<size_t>(x - from) * s.channels);
    x += count;
  }
}

bool is_depthwise(const Call& call) {
  const Shape& weights = *call.input(1).shape;
  return weights.back() == 1 && weights.front() == call.attrs<op::Conv>().groups;
}

PackedWeights pack_depthwise(const Call& call) {
  const auto channels = static_cast<size_t>(call.attrs<op::Conv>().groups);
  const size_t taps = static_cast<size_t>(*call.input(1).count()) / channels;
  const float* const bias = call.has(2) ? call.input(2).data->as<float>() : nullptr;
  return {.data = pack_strips(call.input(1).data->as<float>(), bias, channels, taps),
          .replaces = 0b110};
}

void prepare_depthwise(TaskBuilder& b, const Geometry& g) {
  const size_t channels = g.in_channels;
  const size_t taps = g.taps();
  const float* packed = b.packed ? b.packed->data.as<float>() : nullptr;
  const size_t shared = packed ? 0 : b.reserve_shared(packed_bytes(channels, taps));
  if (!packed) {
    b.parallel(divide_up(channels, kLanes), 4.0 * static_cast<double>(taps),
               [=, has_bias = b.has(2)](const Frame& frame, size_t begin, size_t end) {
                 pack_vectors(frame.in<float>(1), has_bias ? frame.in<float>(2) : nullptr, channels,
                              taps, frame.shared_at<float>(shared), begin, end);
               });
  }

  // An item is a piece of a line whose results fit the first-level cache, for the epilogue.
  constexpr size_t kItemFloats = 4096;
  const auto width = static_cast<size_t>(g.x.output);
  const size_t piece = std::max<size_t>(kItemFloats / channels / kStrip, 1) * kStrip;
  const size_t pieces = divide_up(width, piece);
  const size_t row_list = b.reserve_local(uint64_t{taps} * sizeof(KernelRow));
  const double per_element =
      static_cast<double>(taps + 2) / 25 + (b.epilogue ? b.epilogue->nanoseconds_per_element() : 0);
  const std::optional<Chain::Simple> simple =
      b.epilogue ? b.epilogue->as_simple(channels) : std::nullopt;
  const std::optional<op::Unary> bounds =
      simple && !simple->residual ? simple->clamp : std::nullopt;
  b.task.kernel = "depthwise";
  b.task.flops = 2.0 * static_cast<double>(b.output_count()) * static_cast<double>(taps);
  b.parallel(
      g.output_lines() * pieces,
      static_cast<double>(std::min(piece, width) * channels) * per_element,
      [=, epilogue = bounds ? nullptr : b.epilogue](const Frame& frame, size_t begin, size_t end) {
        auto* rows = frame.local_at<KernelRow>(row_list);
        Strips s{frame.in(0), packed ? packed : frame.shared_at<float>(shared),
                 rows,        rows,
                 channels,    floats_per_vector(taps),
                 g.x,         bounds ? &*bounds : nullptr};
        for (size_t item = begin; item < end; ++item) {
          const size_t line = item / pieces;
          const size_t from = item % pieces * piece;
          const size_t to = std::min(from + piece, width);
          if (item == begin || from == 0)
            s.rows_end = list_rows(g, g.output_line(line), rows,
                                   [](int, int, size_t offset) { return offset; });
          convolve_line(s, static_cast<int>(from), static_cast<int>(to),
                        frame.out<float>() + (line * width + from) * channels);
          if (epilogue)
            epilogue->apply(frame, (line * width + from) * channels, (to - from) * channels);
        }
      });
}

}  // namespace siskin::conv
