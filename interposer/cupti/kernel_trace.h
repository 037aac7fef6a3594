// Matches CUPTI's record of each kernel that ran with the launch that the hooks saw, for
// --timing and --verify.
#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <unordered_set>

#include "interposer/cupti/api.h"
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
  static void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records);
  static void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used);
  void read_records(uint8_t* buffer, size_t used);

  const CuptiApi& api_;
  const Recording& recording_;
  Series& late_;
  std::mutex mutex_;
  // By correlation id: the launch's number, or kFilteredOut.
  std::unordered_multimap<uint32_t, uint64_t> awaited_;
  // CUPTI has a record of some launches that the driver rejects late. They did not run.
  std::unordered_set<uint32_t> rejected_;
  std::unordered_set<std::string> missing_names_;
  segment::Tally tally_{};
};

}  // namespace cudatap
