#include "graph/dim.h"

#include "base/error.h"

namespace siskin {
namespace {

uint64_t mix(uint64_t state, uint64_t word) {
  state = (state ^ word) * 0x9E37'79B9'7F4A'7C15;
  state = (state ^ (state >> 32)) * 0xD6E8'FEB8'6659'FD93;
  return state ^ (state >> 29);
}

}  // namespace

Dim Dim::unknown() {
  static int64_t serial = 0;
  return derived('?', ++serial, 0);
}

Dim Dim::derived(char operation, Dim a, Dim b) {
  uint64_t hash =
      mix(static_cast<uint64_t>(operation) << 2, (a.known_ ? 1 : 0) + (b.known_ ? 2 : 0));
  hash = mix(mix(hash, static_cast<uint64_t>(a.value_)), static_cast<uint64_t>(b.value_));
  Dim symbol(static_cast<int64_t>(hash));
  symbol.known_ = false;
  return symbol;
}

Dim operator+(Dim a, Dim b) {
  if (a.known() && b.known()) return checked_add(a.value(), b.value());
  if (a == 0) return b;
  return b == 0 ? a : Dim::derived('+', a, b);
}

Dim operator-(Dim a, Dim b) { return a == b ? 0 : a + b * -1; }

Dim operator*(Dim a, Dim b) {
  if (a.known() && b.known()) return checked_multiply(a.value(), b.value());
  if (a == 1 || b == 0) return b;
  return b == 1 || a == 0 ? a : Dim::derived('*', a, b);
}

Dim operator/(Dim a, int64_t b) {
  if (a.known()) return a.value() / b - (a.value() % b < 0 ? 1 : 0);
  return b == 1 ? a : Dim::derived('/', a, b);
}

Shape to_shape(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

Shape unknown_shape(size_t rank) {
  Shape shape(rank);
  for (Dim& dim : shape) dim = Dim::unknown();
  return shape;
}

std::optional<Ints> to_ints(std::span<const Dim> dims) {
  Ints numbers(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!dims[i].known()) return std::nullopt;
    numbers[i] = dims[i].value();
  }
  return numbers;
}

Dim product(std::span<const Dim> dims) {
  Dim result = 1;
  for (const Dim dim : dims) result = result * dim;
  return result;
}

std::string to_string(std::span<const Dim> dims) {
  std::vector<std::string> parts;
  for (const Dim dim : dims) parts.push_back(dim.known() ? std::to_string(dim.value()) : "?");
  return format("[{}]", {join(parts, ",")});
}

std::string to_string(std::span<const int64_t> numbers) { return to_string(to_shape(numbers)); }

}  // namespace siskin
