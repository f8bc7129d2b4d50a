#pragma once

#include <type_traits>
#include <utility>

namespace siskin {

template <class Signature>
class FunctionRef;

/// A callback parameter that neither owns nor allocates, and costs less code than `std::function`.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class F>
    requires std::is_invocable_r_v<Result, const F&, Args...>
  FunctionRef(const F& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const F*>(erased))(std::forward<Args>(args)...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, std::forward<Args>(args)...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace siskin
