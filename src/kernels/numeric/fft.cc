#include <algorithm>
#include <memory>

#include "graph/axes.h"
#include "graph/ops/numeric.h"
#include "kernels/numeric/fourier.h"
#include "kernels/registry.h"
#include "kernels/tiles.h"

namespace siskin::kernels {
namespace {

/// A longer transform is done in pieces of this size, on one thread.
constexpr size_t kPiece = 16384;

/// Computes in float64, whose two lanes hold one complex number.
struct Transform {
  std::shared_ptr<const FourierPlan> plan;
  op::Fft attrs;
  bool narrow;
  /// Of the operand, in real or complex numbers.
  AroundAxis lines;
  size_t parts;
  size_t length;
  size_t kept;

  [[nodiscard]] bool to_real() const { return attrs.inverse && attrs.one_sided; }
  /// Reading, the plan's stages, and writing.
  [[nodiscard]] size_t step_count() const { return plan->stage_count() + 2; }

  void read(const Frame& frame, size_t line, Complex* to, size_t begin, size_t end) const {
    const size_t start = line / lines.inner * lines.length * lines.inner + line % lines.inner;
    const auto part = [&](size_t at) {
      return narrow ? frame.in<float>(0)[at] : frame.in<double>(0)[at];
    };
    for (size_t i = begin; i < std::min(end, length); ++i) {
      const bool mirrored = to_real() && 2 * i > length;
      const size_t index = mirrored ? length - i : i;
      const size_t at = (start + index * lines.inner) * parts;
      const Complex z =
          index < lines.length ? Complex{part(at), parts == 2 ? part(at + 1) : 0} : Complex{};
      to[i] = attrs.inverse != mirrored ? conjugate(z) : z;
    }
  }

  void write(const Frame& frame, size_t line, const Complex* from, size_t begin, size_t end) const {
    const size_t start = line / lines.inner * kept * lines.inner + line % lines.inner;
    const double scale = 1 / static_cast<double>(length);
    const Complex factors = attrs.inverse ? Complex{scale, -scale} : Complex{1, 1};
    const auto put = [&](size_t at, double part) {
      if (narrow) {
        frame.out<float>()[at] = static_cast<float>(part);
      } else {
        frame.out<double>()[at] = part;
      }
    };
    for (size_t i = begin; i < std::min(end, kept); ++i) {
      const Complex z = from[i] * factors;
      const size_t at = start + i * lines.inner;
      put(to_real() ? at : 2 * at, z[0]);
      if (!to_real()) put(2 * at + 1, z[1]);
    }
  }

  SISKIN_KERNEL void run(const Frame& frame, Complex* buffers, size_t line, size_t step,
                         size_t piece) const {
    const size_t size = plan->size();
    const size_t begin = piece * kPiece;
    const size_t end = std::min(begin + kPiece, size);
    Complex* const to = buffers + step % 2 * size;
    const Complex* const from = buffers + (step + 1) % 2 * size;
    if (step == 0) return read(frame, line, to, begin, end);
    if (step + 1 == step_count()) return write(frame, line, from, begin, end);
    plan->run(step - 1, from, to, begin, end);
  }
};

}  // namespace

[[clang::minsize]] void prepare_fft(TaskBuilder& b) {
  b.task.kernel = "fft";
  const auto& attrs = b.attrs<op::Fft>();
  Sizes shape = b.shape(0);
  const size_t axis = resolve_axis(b.input(1).ints()->front(), shape.size());
  const size_t parts = shape.back();
  shape.pop_back();
  const size_t kept = b.output_shape()[axis];
  size_t length = kept;
  if (attrs.one_sided && !attrs.inverse) {
    length = b.has(2) ? static_cast<size_t>(b.input(2).ints()->front()) : shape[axis];
  }
  const Transform transform{std::make_shared<FourierPlan>(length),
                            attrs,
                            b.output().dtype == DType::Float32,
                            {shape, axis},
                            parts,
                            length,
                            kept};
  const size_t lines = transform.lines.outer * transform.lines.inner;
  const size_t size = transform.plan->size();
  const size_t steps = transform.step_count();
  if (size <= kPiece) {
    const size_t buffers = b.reserve_local(2 * size * sizeof(Complex));
    return b.parallel(lines, 1.5 * static_cast<double>(size * steps),
                      [=](const Frame& frame, size_t begin, size_t end) {
                        for (size_t line = begin; line < end; ++line) {
                          for (size_t step = 0; step < steps; ++step) {
                            transform.run(frame, frame.local_at<Complex>(buffers), line, step, 0);
                          }
                        }
                      });
  }
  const size_t buffers = b.reserve_shared(2 * size * sizeof(Complex));
  const size_t pieces = divide_up(size, kPiece);
  b.serial(lines * steps * pieces, 3 * kPiece, [=](const Frame& frame, size_t begin, size_t end) {
    for (size_t item = begin; item < end; ++item) {
      transform.run(frame, frame.shared_at<Complex>(buffers), item / pieces / steps,
                    item / pieces % steps, item % pieces);
    }
  });
}

}  // namespace siskin::kernels
