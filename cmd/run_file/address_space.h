// One process's allocations as they come and go, for finding the one that an address is in.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::run_file {

class AddressSpace {
 public:
  struct Range {
    uint64_t start;
    uint64_t end;
  };

  // Addresses that resolve() gives to one allocation.
  struct Span {
    uint64_t start;
    uint64_t end;
    // Where the allocation starts.
    uint64_t base;
    Id allocation;
    bool freed;
  };

  void allocate(const run::Allocation& allocation);
  void free(const run::Allocation& allocation);

  // The innermost live allocation around `address`, else the freed one that was there last, else
  // one that ends there.
  std::optional<Pointer> resolve(uint64_t address, uint32_t at) const;

  // Every range that was allocated or freed so far, in order.
  std::span<const Range> history() const { return history_; }
  void forget_history() { history_.clear(); }

  // In order.
  std::vector<Span> spans() const;

 private:
  struct Owner {
    Id id = kNoId;
    uint64_t size = 0;
    uint64_t end = 0;

    bool operator==(const Owner&) const = default;
  };
  // Addresses that all lie in the same allocations. It reaches to the next stretch.
  struct Stretch {
    // Innermost last.
    std::vector<Owner> live;
    Owner freed;

    const Owner& owner() const { return live.empty() ? freed : live.back(); }
    bool operator==(const Stretch&) const = default;
  };

  using Stretches = std::map<uint64_t, Stretch>;

  template <class Change>
  void change(const run::Allocation& allocation, Change change_stretch);
  // `next` is the first that does not start before `address`.
  Stretches::iterator split_at(uint64_t address, Stretches::iterator next);

  Stretches stretches_{{0, {}}};
  std::vector<Range> history_;
  Range bounds_{UINT64_MAX, 0};
};

// As the launch saw it. It goes through all of the run's allocations.
AddressSpace space_at(const Run& run, const Launch& launch);

}  // namespace cudatap::run_file
