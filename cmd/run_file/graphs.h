// A run's graphs, and which of its launches are their nodes.
#pragma once

#include "cmd/records/graph.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

struct Graphs {
  // The call that gave a node its parameters.
  struct Setting {
    bool captured = false;
    uint64_t time = 0;
    // Into `captures`, or kNoId.
    Id capture = kNoId;
    Id thread = 0;
  };
  // What Launch::node refers to.
  struct Node {
    Id graph = 0;
    uint32_t index = 0;
    Id setting = 0;
  };
  // A graph launch of which some node is in the run.
  struct Replay {
    // The number of its first node.
    uint64_t n = 0;
    // How many launches of its graph came before it.
    uint64_t ordinal = 0;
    Id site = kNoId;
    bool stepped = false;
  };
  // From when a process begins a capture until it has none open.
  struct Capture {
    Id thread = 0;
    Id stream = 0;
    // The launches of its process from this number on came after it began.
    uint64_t first_launch_after = 0;
  };

  std::vector<run::Graph> all;
  std::vector<Setting> settings;
  std::vector<Node> nodes;
  // In the order of their numbers.
  std::vector<Replay> replays;
  std::vector<Capture> captures;
  // By allocation: the capture in which a tensor or a graph's own memory was allocated, or kNoId.
  std::vector<Id> made_in;
  // The launches whose constants were read at their own start, not at their graph's. Sorted.
  std::vector<uint64_t> with_own_constants;
  uint64_t node_launches = 0;
};

// `launch` is a node's.
const Graphs::Replay& replay_of(const Run& run, const Launch& launch);

// Whether the captured code, or the graph itself, allocates it. Then it holds nothing at the start
// of a replay, and stands for another buffer of an eager run in each. False for any other launch.
bool is_made_anew(const Run& run, const Launch& launch, Id allocation);

// Whether that can be true of the allocation for any launch.
bool belongs_to_a_graph(const Run& run, Id allocation);

// Whether one run may have launched as nodes what the other launched one by one.
bool differ_in_use_of_graphs(const Run& a, const Run& b);

}  // namespace cudatap::run_file
