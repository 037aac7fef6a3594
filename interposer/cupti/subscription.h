// This process's use of CUPTI, which takes one subscriber at a time.
//
// By default CUPTI is opened only for code that the driver compiles from PTX, and subscribed only
// while that loads. --timing, --verify and --cupti on keep it subscribed.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "interposer/sink/series.h"

namespace cudatap {

// Tells CUPTI's callbacks which launches the thread is about to forward.
class ForwardedLaunch {
 public:
  static constexpr uint64_t kFilteredOut = UINT64_MAX;
  // A launch of cudatap's own kernel.
  static constexpr uint64_t kOwn = UINT64_MAX - 1;

  explicit ForwardedLaunch(uint64_t number) : number_(number), outer_(innermost_) {
    innermost_ = this;
  }
  ~ForwardedLaunch() { innermost_ = outer_; }
  ForwardedLaunch(const ForwardedLaunch&) = delete;
  ForwardedLaunch& operator=(const ForwardedLaunch&) = delete;

  static bool is_own() { return innermost_ != nullptr && innermost_->number_ == kOwn; }

  // There are several in a launch on several devices, and none in one that went past the hooks.
  template <class Visit>
  static void for_each(const Visit& visit) {
    for (auto* launch = innermost_; launch != nullptr; launch = launch->outer_) {
      visit(launch->number_);
    }
  }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local const ForwardedLaunch* innermost_ =
      nullptr;
  uint64_t number_;
  const ForwardedLaunch* outer_;
};

// The kernels that a graph launch will run.
struct GraphKernels {
  // By what CUPTI's records of them have to be sorted to stand in the order of `all`.
  enum class Order : uint8_t { start, node_id, unknown };
  struct Kernel {
    // Or ForwardedLaunch::kFilteredOut.
    uint64_t number;
    std::array<uint32_t, 3> grid;
  };

  Order order = Order::unknown;
  std::vector<Kernel> all;
};

// Tells CUPTI's callbacks of the graph launch that the thread is about to forward.
class ForwardedGraph {
 public:
  explicit ForwardedGraph(GraphKernels kernels) : kernels_(std::move(kernels)) {
    current_ = &kernels_;
  }
  ~ForwardedGraph() { current_ = nullptr; }
  ForwardedGraph(const ForwardedGraph&) = delete;
  ForwardedGraph& operator=(const ForwardedGraph&) = delete;

  // Null where there is none.
  static const GraphKernels* current() { return current_; }

 private:
  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local const GraphKernels* current_ = nullptr;
  GraphKernels kernels_;
};

class CuptiSubscription {
 public:
  using CubinReport = std::function<void(Bytes cubin)>;

  CuptiSubscription(const Recording& recording, Series& late);
  ~CuptiSubscription();

  // Call once the driver is initialised. Subscribes, if the options ask for more than cubins.
  void start();

  // Runs `load`, and hands `report` each cubin that the driver loads on this thread meanwhile.
  // Where CUPTI cannot be had, the run gets a note and `load` runs all the same. Opening CUPTI
  // waits for running kernels, as loading a module does; `may_open` is false where it must not.
  void watch_loads(const std::function<void()>& load, const CubinReport& report, bool may_open);

  // The program is about to call CUPTI's function at `entry`. Unless --cupti is on, leaves CUPTI to
  // it for good.
  static void step_aside(CuptiSubscription* subscription, const void* entry);

 private:
  struct Attachment;

  bool subscribe();
  void unsubscribe();
  void stop_trace(bool at_exit);
  void note_if_locked_out(const void* entry);
  void note_unusable(const std::string& cause);

  const Recording& recording_;
  Series& late_;
  std::mutex mutex_;
  std::unique_ptr<Attachment> attachment_;
  // Watches in progress, and one for start().
  int holders_ = 0;
  bool started_ = false;
  bool unusable_ = false;
};

}  // namespace cudatap
