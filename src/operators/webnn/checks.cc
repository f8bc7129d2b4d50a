#include "operators/webnn/checks.h"

#include "base/error.h"
#include "operators/formulas.h"

namespace siskin::webnn {

Value ensure(Builder& b, Value x, Value holds, const std::string& what) {
  const std::optional<double> known = holds.type().scalar();
  if (known == 0) invalid_model("{}", {what});
  if (known) return x;
  // The index is out of range unless the condition holds, and the run's error quotes the step.
  const Value index = b.reshape(b.cast(logical_not(b, holds), DType::Int64), Ints{});
  const Value wrapped = b.unsqueeze(x, {0});
  const Sources sources = b.sources;
  b.sources = Sources(format("{}: {}", {join(sources.names(), ", "), what}));
  x = b.gather(wrapped, index);
  b.sources = sources;
  return x;
}

Value ensure_shape(Builder& b, Value x, const Shape& shape, const char* name) {
  if (!x) return x;
  const std::string what = format("{} must have the shape {}, but has {}",
                                  {name, to_string(shape), to_string(x.type())});
  const Value given = x;
  x = ensure(b, x, b.equal(b.rank_of(x), b.integer(std::ssize(shape))), what);
  Values dims{b.ints({})};
  for (const Dim wanted : shape) {
    Value dim = b.dim_of(given, std::ssize(dims) - 1);
    if (wanted.known()) {
      const Value size = b.ints({wanted.value()});
      x = ensure(b, x, b.equal(std::exchange(dim, size), size), what);
    }
    dims.push_back(dim);
  }
  return x == given ? x : b.reshape(x, b.concat(dims, 0));
}

}  // namespace siskin::webnn
