#include "common/cubin/call_graph.h"

#include "common/base/checked_reader.h"

namespace cudatap {
namespace {

// The section is pairs of words. A pair (0, negative number) opens a list.
struct Pair {
  uint32_t function;
  int32_t second;
};
constexpr int32_t kDirectCalls = -1;   // (caller, callee)
constexpr int32_t kAddressTaken = -2;  // (function, prototype)

}  // namespace

CallGraph read_call_graph(Bytes section) {
  CheckedReader reader(section, "the cubin's call graph");
  CallGraph graph;
  int32_t list = 0;
  while (reader.remaining() > 0) {
    const auto pair = reader.next<Pair>();
    if (pair.function == 0) {
      list = pair.second;
    } else if (list == kDirectCalls) {
      graph.callees[pair.function].push_back(pair.second);
    } else if (list == kAddressTaken) {
      graph.address_taken.push_back(pair.function);
    }
  }
  return graph;
}

}  // namespace cudatap
