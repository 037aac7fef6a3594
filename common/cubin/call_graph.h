// Reads .nv.callgraph, which names functions by symbol index. Damaged input throws Error.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap {

struct CallGraph {
  std::unordered_map<uint32_t, std::vector<uint32_t>> callees;
  // What a call through a pointer can reach.
  std::vector<uint32_t> address_taken;
};

CallGraph read_call_graph(Bytes section);

}  // namespace cudatap
