#pragma once

#include <limits>

namespace siskin {

/// Milliseconds on a steady clock.
double now_ms();

/// When resumable work should hand control back.
class Deadline {
 public:
  /// Never reads the clock, which an AudioWorklet lacks.
  static Deadline never() { return Deadline(kNever); }
  static Deadline in(double milliseconds) { return Deadline(now_ms() + milliseconds); }

  [[nodiscard]] bool passed() const { return at_ != kNever && now_ms() >= at_; }

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();
  explicit Deadline(double at) : at_(at) {}
  double at_;
};

}  // namespace siskin
