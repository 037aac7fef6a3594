#include "cmd/blobs/workers.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "common/base/signals_blocked.h"

namespace cudatap::blobs {
namespace {

// More of them only wait for the file system.
constexpr int kMostThreads = 8;
constexpr size_t kLeastWorthSharing = 4;

}  // namespace

Workers::~Workers() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::start() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  const SignalsBlocked blocked;
  try {
    for (int i = 1; i < std::min(cores, kMostThreads); ++i) {
      threads_.emplace_back([this] {
        std::unique_lock lock(mutex_);
        while (!is_ending_) {
          work_off(lock);
          changed_.wait(lock, [this] { return is_ending_ || begun_ < count_; });
        }
      });
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
  }
}

void Workers::work_off(std::unique_lock<std::mutex>& lock) {
  while (begun_ < count_) {
    const size_t index = begun_++;
    lock.unlock();
    std::exception_ptr failure;
    try {
      (*work_)(index);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && (!failure_ || index < failed_index_)) {
      failure_ = failure;
      failed_index_ = index;
    }
    if (++done_ == count_) changed_.notify_all();
  }
}

void Workers::for_each(size_t count, const std::function<void(size_t)>& work) {
  if (threads_.empty() && count >= kLeastWorthSharing) start();
  std::unique_lock lock(mutex_);
  work_ = &work;
  count_ = count;
  begun_ = done_ = 0;
  changed_.notify_all();
  work_off(lock);
  changed_.wait(lock, [this] { return done_ == count_; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

}  // namespace cudatap::blobs
