#pragma once

#include <cstddef>

#include "base/buffer.h"
#include "base/deadline.h"
#include "base/function_ref.h"
#include "kernels/kernel.h"

namespace siskin {

/// Spreads a run's work over threads, and cuts it into slices between which it can pause.
class Scheduler {
 public:
  void set_threads(size_t threads) { threads_ = threads; }
  /// Returns what `advance` does, which runs slices until it is done or should pause.
  bool run_until(Deadline deadline, FunctionRef<bool()> advance);
  /// Makes each thread's own memory at least this large.
  void reserve_local(uint64_t bytes);

  /// Does a slice of the phase from item `begin` on, and returns the item to go on from.
  size_t run_slice(const Phase& phase, Frame frame, size_t begin);
  /// Counts work that was done elsewhere towards the next look at the clock.
  void spend(double nanoseconds) { unclocked_ += nanoseconds; }
  /// Reading the clock is a call into JavaScript, so it is read only after enough work.
  bool should_pause() { return unclocked_ >= kClockNanoseconds && is_past_deadline(); }

 private:
  static constexpr double kClockNanoseconds = 1e5;

  bool is_past_deadline();

  size_t threads_ = 1;
  bool has_shared_ = false;
  Deadline deadline_ = Deadline::never();
  double unclocked_ = 0;
  Buffer local_;
  size_t local_bytes_ = 0;
};

}  // namespace siskin
