// Tells, by the GPU's clock, where launches and writes that share a buffer did not run one after
// the other in the order of their calls. Their hashes then depend on chance.
#pragma once

#include <deque>
#include <optional>

#include "cmd/records/records.h"

namespace cudatap {

class ContentRaces {
 public:
  struct Access {
    run::Id allocation;
    uint64_t offset;
    uint64_t size;
    // From the start of the first hash to the end of the last.
    uint64_t start;
    uint64_t end;
    bool changes;
    // Empty for a copy or a memset.
    std::optional<uint64_t> launch;
  };

  // Takes them in the order of their calls. Returns the first launch that is in a race with this
  // one, or is this one.
  std::optional<uint64_t> add(const Access& access);

 private:
  struct Entry {
    Access access;
    // Of it and all before it.
    uint64_t latest_end;
  };

  std::deque<Entry> recent_;
};

}  // namespace cudatap
