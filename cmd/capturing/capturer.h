// Answers the library's wishes to save a launch, as common/format/saving_protocol.h has them.
#pragma once

#include <map>
#include <mutex>

#include "cmd/capturing/kernel_needs.h"
#include "cmd/capturing/launch_memory.h"
#include "cmd/capturing/process_memory.h"

namespace cudatap::capturing {

struct Tally {
  uint64_t saved = 0;
  uint64_t stored_size = 0;
  // The launches, by the reason.
  std::map<std::string, std::vector<uint64_t>> refused;
  std::map<std::string, std::vector<uint64_t>> without_outputs;
};

class Capturer {
 public:
  // `folder` is the recording's. `cap` is in bytes.
  Capturer(const std::string& folder, uint64_t cap);

  // On any thread.
  void serve(const Descriptor& socket);

  // Once all connections have ended.
  Tally tally() const;

 private:
  struct Wish;

  const KernelNeeds& needs_of(const Wish& wish);
  void save_before(const Descriptor& socket, const Wish& wish, run::SavedLaunch& saved);
  void save_after(const Descriptor& socket, run::SavedLaunch& saved);

  const std::string folder_;
  // For all below. It is not held while a kernel runs, which may wait for another process's.
  std::mutex mutex_;
  Staging staging_;
  Store store_;
  std::map<uint32_t, ProcessMemory> processes_;
  // By the hash of the code, and the kernel.
  std::map<std::pair<std::string, std::string>, KernelNeeds> needs_;
  Tally tally_;
};

}  // namespace cudatap::capturing
