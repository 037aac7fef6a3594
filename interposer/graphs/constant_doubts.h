// Finds the kernel nodes whose constants may have changed since their graph began to run.
#pragma once

#include <span>

#include "interposer/graphs/graph_reading.h"

namespace cudatap {

// By node: whether another that may change `bank` does not have to wait for it.
std::vector<bool> constants_in_doubt(std::span<const Node> nodes, const ConstantBank& bank);

// Whether a node itself may write to `bank`, or waits for work outside the graph that may.
bool may_change(const Node& node, const ConstantBank& bank);

}  // namespace cudatap
