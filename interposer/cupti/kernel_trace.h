// Matches CUPTI's record of each kernel that ran with the launch that the hooks saw, for
// --timing and --verify.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "interposer/cupti/api.h"
#include "interposer/cupti/subscription.h"
#include "interposer/sink/series.h"

namespace cudatap {

// CUPTI's buffer callbacks carry no user data, so a process has one trace, and it lives on.
class KernelTrace {
 public:
  KernelTrace(const CuptiApi& api, const Recording& recording, Series& late)
      : api_(api), recording_(recording), late_(late) {}

  // Throws Error if CUPTI refuses.
  void start(CUpti_SubscriberHandle subscriber);
  // For the subscriber's driver API callbacks.
  void on_launch_call(const CUpti_CallbackData& call);
  // Takes what CUPTI still holds. `at_exit` says that no launch can follow.
  void stop(bool at_exit);

 private:
  // What CUPTI reports of a kernel, with its times on the records' clock, or 0.
  struct KernelRun {
    uint64_t start;
    uint64_t end;
    uint64_t node_id;
    std::array<uint32_t, 3> grid;
  };
  struct AwaitedGraph {
    GraphKernels kernels;
    std::vector<KernelRun> runs;
  };

  static void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records);
  static void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used);
  void read_records(uint8_t* buffer, size_t used);
  // These are called under the lock. The first two return false if no launch awaits the kernel.
  bool match_launch(uint32_t correlation, const KernelRun& run);
  bool match_node(uint32_t correlation, const KernelRun& run);
  void time_nodes(AwaitedGraph& graph);
  void write_timing(uint64_t number, const KernelRun& run);
  void note_missing(const char* kernel);

  const CuptiApi& api_;
  const Recording& recording_;
  Series& late_;
  std::mutex mutex_;
  // By correlation id: the launch's number, or kFilteredOut.
  std::unordered_multimap<uint32_t, uint64_t> awaited_;
  std::unordered_map<uint32_t, AwaitedGraph> awaited_graphs_;
  bool has_untimed_graph_ = false;
  // cudatap's own launches, and rejected ones: CUPTI has a record of some that did not run.
  std::unordered_set<uint32_t> uncounted_;
  std::unordered_set<std::string> missing_names_;
  segment::Tally tally_{};
};

}  // namespace cudatap
