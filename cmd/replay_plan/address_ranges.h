// Where a replay's memory has to be.
#pragma once

#include <span>
#include <vector>

#include "cmd/records/saved_launch.h"

namespace cudatap::replay {

struct Range {
  uint64_t address = 0;
  uint64_t size = 0;

  uint64_t end() const { return address + size; }
  bool operator==(const Range&) const = default;
};

// cuMemAddressReserve keeps to a given address only for ranges that are aligned to this, and only
// after cuInit and before there is a context.
inline constexpr uint64_t kReservationUnit = uint64_t{32} << 20;

// The whole units that `ranges` touch, in order, and joined where they meet.
std::vector<Range> rounded_out(std::vector<Range> ranges, uint64_t unit);

// The pages to map. Those that were not saved stay unmapped, so that an access to them faults.
std::vector<Range> pages_of(std::span<const run::Piece> pieces);

}  // namespace cudatap::replay
