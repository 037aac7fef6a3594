// Instructions that only move halves of registers: copies, selections, shifts, masks and packs.
#pragma once

#include <functional>
#include <optional>

#include "cmd/decoding/spelling.h"
#include "cmd/nan_probes/value_graph.h"

namespace cudatap::nan_probes {

// The halves of the operand at this position.
using OperandReader = std::function<Halves(size_t position)>;

// The value of its one result of 32 bits. Empty if it is no such instruction.
std::optional<Halves> moved_by(const decoding::Spelling& spelling, const OperandReader& read,
                               ValueGraph& graph);

}  // namespace cudatap::nan_probes
