// A graph's parallel branches have no order. This gives them the one that the other run has.
#pragma once

#include <functional>
#include <optional>

#include "cmd/diff/side.h"

namespace cudatap::diff {

// Whether a launch of the lane and one of the guide may have the same buffers.
using MayAgree = std::function<bool(uint32_t own, uint32_t guide)>;

// `lane` with each replay's nodes in the order of `guide`, as far as the graph's edges allow. Empty
// if that changes nothing.
std::optional<Lane> in_order_of(const Side& side, const Lane& lane, const Side& other,
                                const Lane& guide, const MayAgree& may_agree);

}  // namespace cudatap::diff
