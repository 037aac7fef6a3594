// The findings for two accesses that nothing orders.
#pragma once

#include "cmd/findings/finding.h"
#include "cmd/ordering/accesses.h"

namespace cudatap::ordering {

struct Race {
  // In the order of their calls. At most one is a kernel's.
  Access first;
  Access second;
  // How it is known that the kernel writes, where the other only reads.
  const char* kernel_writes = nullptr;
  uint32_t argument = 0;

  const Access* kernel() const {
    return first.is_kernel() ? &first : second.is_kernel() ? &second : nullptr;
  }
  // The one that is not the kernel's, or else the first.
  const Access& other() const { return first.is_kernel() ? second : first; }
};

findings::Finding finding_for(const findings::Subject& subject, const Race& race);

// A thread wrote a constant in the step `own_write`, and `other_write` replaced it before `read`.
findings::Finding finding_for_lost_write(const findings::Subject& subject, const Access& read,
                                         size_t own_write, const Access& other_write);

}  // namespace cudatap::ordering
