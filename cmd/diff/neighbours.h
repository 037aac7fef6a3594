// Finds the allocations beside an address that may have left its own, such as `buffer - 1`.
#pragma once

#include <optional>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::diff {

struct Neighbour {
  run::Id allocation = run_file::kNoId;
  // From the allocation's start to the address.
  int64_t distance = 0;
  // How far the address lies before its start or past its end.
  uint64_t gap = 0;
};

// Null plus or minus an offset: Linux loads no program below 4 MiB.
constexpr bool is_near_null(uint64_t address) {
  constexpr uint64_t kReach = 4 << 20;
  return address + kReach < 2 * kReach;
}

class Neighbours {
 public:
  // `run` must outlive this.
  explicit Neighbours(const run_file::Run& run);

  // A quick test that rules out most numbers.
  bool may_have_any(uint64_t address) const { return address >= lowest_ && address <= highest_; }
  // A few of those made before `launch`, the nearest first.
  std::vector<Neighbour> around(const run_file::Launch& launch, uint64_t address) const;
  // The nearest that is so close that `address` is hardly that of other host memory.
  std::optional<Neighbour> close_to(const run_file::Launch& launch, uint64_t address) const;

 private:
  struct Start {
    uint64_t address;
    run::Id allocation;

    bool operator<(const Start& other) const {
      return address != other.address ? address < other.address : allocation < other.allocation;
    }
  };

  const run_file::Run& run_;
  // Sorted, for each process.
  std::vector<std::vector<Start>> starts_;
  uint64_t lowest_ = UINT64_MAX;
  uint64_t highest_ = 0;
};

}  // namespace cudatap::diff
