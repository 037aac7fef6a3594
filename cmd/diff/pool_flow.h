// Knows the arrays in CuPy's pool by the launches that write and read them. Their addresses do not
// tell: the pool keeps its free blocks in Python sets, whose order can change from run to run.
#pragma once

#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::diff {

class PoolFlow {
 public:
  // CuPy's blocks start at multiples of this.
  static constexpr uint64_t kBlockAlignment = 512;

  static bool uses_cupy(const run_file::Run& run);

  // Knows no pointer.
  PoolFlow() = default;
  explicit PoolFlow(const run_file::Run& run);

  // Whether it may lead into the pool.
  bool may_move(const run_file::Pointer& pointer) const {
    if (run_ == nullptr) return false;
    const AllocationKind kind = run_->allocations[pointer.allocation].kind;
    return kind == AllocationKind::device || kind == AllocationKind::managed;
  }
  // Equal in two runs where the pointer's memory was written and is read by the same arguments of
  // launches equally far away. 0 where that is not known. Both must be the run's own.
  uint64_t key_of(const run_file::Launch& launch, const run_file::Pointer& pointer) const;

 private:
  const run_file::Run* run_ = nullptr;
  // By launch, into `keys_`, which has one for each of its pointers.
  std::vector<size_t> first_keys_;
  std::vector<uint64_t> keys_;
};

}  // namespace cudatap::diff
