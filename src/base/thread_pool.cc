#include "base/thread_pool.h"

#include <pthreadpool.h>

#include <atomic>
#include <exception>

#include "base/error.h"

namespace siskin {
namespace {

pthreadpool_t pool = nullptr;

struct Job {
  void (*body)(void*, size_t);
  void* context;
  std::atomic_flag failed;
  std::exception_ptr error;
};

void run_share(void* opaque, size_t thread) {
  Job& job = *static_cast<Job*>(opaque);
  try {
    job.body(job.context, thread);
  } catch (...) {
    if (!job.failed.test_and_set()) job.error = std::current_exception();
  }
}

}  // namespace

void resize_thread_pool(size_t threads) {
  if (threads == thread_pool_size()) return;
  pthreadpool_destroy(pool);
  pool = threads > 1 ? pthreadpool_create(threads) : nullptr;
  if (threads > 1 && !pool) fail(ErrorCode::OutOfMemory, "could not start {} threads", {threads});
}

size_t thread_pool_size() { return pthreadpool_get_threads_count(pool); }

void run_on_threads(size_t threads, void (*body)(void*, size_t), void* context) {
  Job job{.body = body, .context = context, .failed = {}, .error = {}};
  pthreadpool_parallelize_1d(pool, run_share, &job, threads, 0);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace siskin
