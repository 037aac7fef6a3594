// What a kernel would find at an address, as a run's calls go by.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "cmd/check/range_map.h"
#include "cmd/run_file/limits.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::check {

struct Flaw {
  enum class Kind : uint8_t { host, freed, unmapped, no_access, other_device, unknown };

  Kind kind;
  // What the address lies in, or lay in.
  run::Id allocation = run_file::kNoId;
  // An access there need not fault, so a launch that ended well proves nothing.
  bool may_pass = false;
  // What is there may be legal, in a way that the run does not tell.
  bool is_doubtful = false;
};

class MemoryState {
 public:
  explicit MemoryState(const run_file::Run& run);

  // Call it with the index of each step of the timeline, in order.
  void advance(size_t step);
  // It changes with all that `flaw_at` goes by.
  uint64_t version() const { return version_; }

  // `pointer` is what the reader made of the address, or null. Empty for a legal one.
  std::optional<Flaw> flaw_at(const run_file::Launch& launch, uint64_t address,
                              const run_file::Pointer* pointer) const;

  // Null while it is live.
  const run::Free* free_of(run::Id allocation) const { return frees_[allocation]; }
  // The last allocation that took the address, or kNoId.
  run::Id last_owner(run::Id process, uint64_t address) const {
    return processes_[process].owners.at(address);
  }

 private:
  enum class Backing : uint8_t { not_reserved, unmapped, mapped };

  struct OfProcess {
    RangeMap<run::Id> owners{run_file::kNoId};
    // The same without tensors.
    RangeMap<run::Id> segments{run_file::kNoId};
    RangeMap<Backing> backing;
    // By device: the mapped ranges that it may access.
    std::map<int32_t, RangeMap<bool>> granted;
    // A device, and one whose memory it may access.
    std::set<std::pair<int32_t, int32_t>> peers;
    // The devices that were given access to a pool.
    std::set<int32_t> pool_users;
  };

  void allocate(const run::Allocation& allocation, OfProcess& process);
  void change(const run::Access& access);
  bool is_in_live_graph_pool(run::Id tensor) const;
  std::optional<Flaw> flaw_of_freed(const run_file::Launch& launch, uint64_t address,
                                    const run_file::Pointer& pointer) const;
  std::optional<Flaw> flaw_of_reach(const run_file::Launch& launch, uint64_t address,
                                    const run_file::Pointer& pointer) const;

  const run_file::Run& run_;
  const run_file::Limits& limits_;
  std::vector<OfProcess> processes_;
  // By allocation.
  std::vector<const run::Free*> frees_;
  // What a tensor is a part of. For any other allocation, itself.
  std::vector<run::Id> segments_;
  std::vector<bool> is_graph_pool_;
  size_t next_access_ = 0;
  uint64_t version_ = 0;
};

}  // namespace cudatap::check
