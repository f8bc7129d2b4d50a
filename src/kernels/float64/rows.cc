#include <algorithm>
#include <cmath>

#include "graph/axes.h"
#include "kernels/float64/float64.h"
#include "kernels/tiles.h"

namespace siskin::kernels::float64 {
namespace {

[[clang::minsize]] void softmax(const double* x, double* y, size_t end, size_t stride, bool log) {
  double peak = -HUGE_VAL;
  double total = 0;
  for (size_t i = 0; i < end; i += stride) peak = std::max(peak, x[i]);
  for (size_t i = 0; i < end; i += stride) total += y[i] = std::exp(x[i] - peak);
  const double shift = std::log(total);
  for (size_t i = 0; i < end; i += stride) y[i] = log ? x[i] - peak - shift : y[i] / total;
}

[[clang::minsize]] void normalize(const op::Normalize& attrs, std::span<const double> x, double* y,
                                  const double* scale, const double* bias) {
  const auto length = static_cast<double>(x.size());
  double sum = 0;
  double squares = 0;
  for (const double element : x) sum += element;
  const double mean = attrs.center ? sum / length : 0;
  for (const double element : x) squares += (element - mean) * (element - mean);
  const double deviation = std::sqrt(squares / length + attrs.epsilon);
  for (size_t i = 0; i < x.size(); ++i) {
    y[i] = (x[i] - mean) / deviation * (scale ? scale[i] : 1) + (bias ? bias[i] : 0);
  }
}

}  // namespace

[[clang::minsize]] void prepare_softmax(TaskBuilder& b) {
  b.task.kernel = "float64 softmax";
  const auto& attrs = b.attrs<op::Softmax>();
  const AroundAxis lines(b.shape(0), resolve_axis(attrs.axis, b.shape(0).size()));
  b.parallel(lines.outer * lines.inner, 15.0 * lines.length,
             [lines, log = attrs.log](const Frame& frame, size_t begin, size_t end) {
               const size_t plane = lines.length * lines.inner;
               for (size_t line = begin; line < end; ++line) {
                 const size_t first = line / lines.inner * plane + line % lines.inner;
                 softmax(frame.in<double>(0) + first, frame.out<double>() + first, plane,
                         lines.inner, log);
               }
             });
}

[[clang::minsize]] void prepare_normalize(TaskBuilder& b) {
  b.task.kernel = "float64 normalize";
  const auto& attrs = b.attrs<op::Normalize>();
  const size_t rows = AroundAxis(b.shape(0), resolve_axis(attrs.axis, b.shape(0).size())).outer;
  const size_t length = b.count(0) / rows;
  b.parallel(
      rows, 5.0 * length,
      [=, scaled = b.has(1), biased = b.has(2)](const Frame& frame, size_t begin, size_t end) {
        for (size_t at = begin * length; at < end * length; at += length) {
          normalize(attrs, {frame.in<double>(0) + at, length}, frame.out<double>() + at,
                    scaled ? frame.in<double>(1) : nullptr, biased ? frame.in<double>(2) : nullptr);
        }
      });
}

}  // namespace siskin::kernels::float64
