// Threads that share the work on a list of blobs.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace cudatap::blobs {

// It starts them at the first list that is worth it, with all signals blocked. For one caller at a
// time.
class Workers {
 public:
  Workers() = default;
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  // Calls `work` with each index below `count`, and returns when all calls have. If some throw,
  // so does this, with the exception of the lowest index.
  void for_each(size_t count, const std::function<void(size_t)>& work);

 private:
  void start();
  void work_off(std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void(size_t)>* work_ = nullptr;
  size_t count_ = 0;
  size_t begun_ = 0;
  size_t done_ = 0;
  std::exception_ptr failure_;
  size_t failed_index_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace cudatap::blobs
