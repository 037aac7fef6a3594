// The subroutine with which a warp claims room in the ring.
//
// The writers share a word that holds the next position and the limit as they last knew it, so one
// atomic addition both claims and tells whether there was room. The one warp whose claim crosses
// the limit fetches the new one from the host, and sets the word back to its own position. That
// voids the claims made since, whose warps wait for it and try again. So the ring never has a gap.
#pragma once

#include <cstddef>

#include "cmd/machine_code/assembler.h"
#include "common/format/probe_log.h"

namespace cudatap::patching {

// The ring's writers have this in device memory.
struct WriterState {
  uint32_t limit;
  uint32_t position;
  uint64_t dropped;
  // The limit plus 1 at which a warp has lost patience. Others then do not wait for that limit.
  uint32_t given_up;
  // Not 0 once a thread has stopped for a break.
  uint32_t stopped;
};
static_assert(sizeof(WriterState) <= probe_log::kSampleSlotsStart);

// Registers, counted from a block's first. The argument is the chunks that each lane needs, with
// the number of its records from bit 8 on. The result is in the same register.
inline constexpr unsigned kLink = 0;
inline constexpr unsigned kArgument = 3;

void write_claim(machine::Assembler& code, machine::Register block, uint32_t extra_parameter);

}  // namespace cudatap::patching
