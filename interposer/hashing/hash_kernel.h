// The hash kernel in one context, with the memory on the GPU that it works in.
#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "interposer/hashing/digest_ring.h"

namespace cudatap {

// The context must be current in all its functions.
class HashKernel {
 public:
  // What `run` needs, from before a launch until after it.
  struct Work {
    DigestRing::SlotRef slot;
    CUstream stream = nullptr;
    content::AddressTable table{};
    std::vector<content::Range> ranges;
    uint32_t workspace = 0;
  };

  HashKernel(const Driver& driver, DigestRing& ring) : driver_(driver), ring_(ring) {}

  // Loads it the first time, which waits for the kernels that are running.
  CUresult load();
  // Gives `work` a workspace until its slot is closed. False if all are in use.
  bool reserve(Work& work);
  // Finds room for a copy of each of these ranges, the smallest first, as far as there is any.
  void place_copies(Work& work, std::vector<size_t> ranges);
  // Queues the hashing of all ranges. Where the driver refuses, their digests say so.
  CUresult run(const Work& work, bool is_after) const;
  static void skip(const Work& work, bool is_after, size_t first_range = 0);

 private:
  struct Workspace {
    DigestRing::SlotRef last_user;
    CUdeviceptr copies = 0;
    uint64_t room = 0;
  };

  void grow(Workspace& workspace, uint64_t wanted);

  const Driver& driver_;
  DigestRing& ring_;
  std::mutex mutex_;
  std::optional<CUresult> loaded_;
  CUfunction function_ = nullptr;
  std::array<Workspace, content::kWorkspaces> workspaces_;
  // What is left of the memory that copies may take.
  uint64_t allowance_ = uint64_t{1} << 30;
};

}  // namespace cudatap
