// Waits for all kernels of a context, and gives up, since one of those may be waiting for the
// launch at hand. Saving a launch needs that. So does loading a module, which would wait without
// end.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "interposer/capture/wait_driver.h"
#include "interposer/state/contexts.h"

namespace cudatap {

class IdleWait {
 public:
  explicit IdleWait(const Contexts& contexts) : contexts_(contexts) {}

  // Other threads' launches wait for as long as it lives.
  using Idleness = std::unique_lock<std::mutex>;
  // Empty if the work of the stream's context does not come to its end, and from then on at once
  // for as long as that work goes on. The context must be current.
  std::optional<Idleness> wait(const StreamRef& stream);

  // Every launch of a kernel or a graph goes through this.
  template <class Launch>
  CUresult admit(const Launch& launch) {
    const Admission admission(*this);
    return launch();
  }

  // Call it once Contexts knows, and before the driver does.
  void capture_begins() { const std::lock_guard lock(mutex_); }
  void forget_context(uint32_t context);

 private:
  struct Admission {
    explicit Admission(IdleWait& owner) : launching(owner.launching_) {
      const std::lock_guard lock(owner.gate_);
      ++launching;
    }
    ~Admission() { --launching; }
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;

    std::atomic<unsigned>& launching;
  };

  bool has_passed(CUevent event) const;
  bool is_still_busy(uint32_t context);
  bool mark_all_work(const StreamRef& stream, CUevent event);
  std::optional<Idleness> wait_for_all(const StreamRef& stream, CUevent event);

  const WaitDriver driver_;
  const Contexts& contexts_;
  std::mutex gate_;
  std::atomic<unsigned> launching_ = 0;
  std::mutex mutex_;
  // By context: an event behind work that has outlasted a wait.
  std::map<uint32_t, CUevent> long_work_;
};

}  // namespace cudatap
