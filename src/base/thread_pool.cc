#include "base/thread_pool.h"

#include <pthreadpool.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <thread>

#include "base/error.h"

namespace siskin {
namespace {

pthreadpool_t pool = nullptr;

struct Job {
  size_t threads;
  FunctionRef<void(size_t)> body;
  std::atomic_flag failed = {};
  std::exception_ptr error = {};

  void run(size_t thread) {
    try {
      body(thread);
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
};

constexpr int kSpins = 200'000;

/// Spins for the length of a usual step. Then it naps, which frees the core for whom it awaits.
template <class Condition>
void wait_until(Condition holds) {
  for (int spins = kSpins; !holds();) {
    if (spins > 0) {
      --spins;
    } else {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }
}

/// One call of the pool, in which the caller leads and the other threads join its jobs as they can.
/// The pool's own calls end only when every thread has reported, and on a busy machine each such
/// wait lasts a time slice of the system.
class Team {
 public:
  explicit Team(Job& lead) : lead_(lead) {}

  void assemble() {
    pthreadpool_parallelize_1d(
        pool, [](void* team, size_t) { static_cast<Team*>(team)->take_part(); }, this,
        thread_pool_size(), 0);
  }

  void share(Job& job) {
    job_ = &job;
    ++round_;
    job.run(0);
    job_ = nullptr;
    await_others();
  }

 private:
  /// A thread that is killed leaves no sign, so after 30 s, far longer than any item takes, the
  /// engine counts as crashed. Naps are counted, as a clock would go on while the device sleeps.
  void await_others() {
    int polls = 0;
    wait_until([&] { return busy_ == 0 || ++polls > kSpins + 10'000; });
    for (int naps = 0; busy_ != 0; ++naps) {
      if (naps == 3000) std::abort();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  void take_part() {
    if (std::this_thread::get_id() == leader_) {
      if (has_begun_.exchange(true)) return;
      lead_.run(0);
      has_ended_ = true;
      return;
    }
    // A thread that left sooner could take the leader's place in the pool's call.
    wait_until([&] { return has_begun_.load(); });
    const size_t seat = ++seats_;
    for (unsigned seen = 0; seat < lead_.threads;) {
      wait_until([&] { return round_ != seen || has_ended_; });
      if (has_ended_) return;
      seen = round_;
      ++busy_;
      if (Job* const job = job_; job && seat < job->threads) job->run(seat);
      --busy_;
    }
  }

  Job& lead_;
  std::thread::id leader_ = std::this_thread::get_id();
  std::atomic<size_t> seats_ = 0;
  alignas(64) std::atomic<Job*> job_ = nullptr;
  std::atomic<unsigned> round_ = 0;
  std::atomic<unsigned> busy_ = 0;
  std::atomic<bool> has_begun_ = false;
  std::atomic<bool> has_ended_ = false;
};

Team* team = nullptr;

}  // namespace

void resize_thread_pool(size_t threads) {
  if (threads == thread_pool_size()) return;
  pthreadpool_destroy(pool);
  pool = threads > 1 ? pthreadpool_create(threads) : nullptr;
  if (threads > 1 && !pool) fail(ErrorCode::OutOfMemory, "could not start {} threads", {threads});
}

size_t thread_pool_size() { return pthreadpool_get_threads_count(pool); }

void run_on_threads(size_t threads, FunctionRef<void(size_t)> body) {
  Job job{threads, body};
  with_threads_at_hand(threads, [&] { team->share(job); });
  if (job.error) std::rethrow_exception(job.error);
}

void with_threads_at_hand(size_t threads, FunctionRef<void()> lead) {
  if (team) return lead();
  const auto body = [&](size_t) { lead(); };
  Job job{threads, body};
  Team assembled(job);
  team = &assembled;
  assembled.assemble();
  team = nullptr;
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace siskin
