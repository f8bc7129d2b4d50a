#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

namespace siskin {

/// The memory of a `Closure`'s captures, which its copies share. Only the engine's own thread may
/// make, copy or destroy one.
class Captures {
 public:
  static constexpr size_t kAlignment = 16;

  Captures() = default;
  /// Uninitialized, and right below those that were made last.
  explicit Captures(size_t size);
  Captures(const Captures& other) noexcept;
  Captures(Captures&& other) noexcept : data_(std::exchange(other.data_, nullptr)) {}
  Captures& operator=(Captures other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Captures();

  [[nodiscard]] void* data() const { return data_; }
  /// Call once `data` holds an object. The last copy calls `destroy` on it.
  void destroy_with(void (*destroy)(void*));

 private:
  void* data_ = nullptr;
};

template <class Signature>
class Closure;

/// A `std::function` for the steps of a plan. Planning goes from the last step to the first, so a
/// run finds the captures in order of address, and the processor reads them ahead. Scattered over
/// the heap, those of a long plan would cost each step several cache misses.
template <class Result, class... Args>
class Closure<Result(Args...)> {
 public:
  Closure() = default;
  template <class F>
    requires(!std::is_same_v<F, Closure> && std::is_invocable_r_v<Result, const F&, Args...>)
  Closure(F callable)  // NOLINT(google-explicit-constructor)
      : captures_(sizeof(F)), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {
    static_assert(alignof(F) <= Captures::kAlignment);
    new (captures_.data()) F(std::move(callable));
    if constexpr (!std::is_trivially_destructible_v<F>) {
      captures_.destroy_with([](void* erased) { static_cast<F*>(erased)->~F(); });
    }
  }

  explicit operator bool() const { return captures_.data() != nullptr; }
  Result operator()(Args... args) const {
    return call_(captures_.data(), std::forward<Args>(args)...);
  }

 private:
  Captures captures_;
  Result (*call_)(const void*, Args...) = nullptr;
};

}  // namespace siskin
