// Runs an executable graph's nodes one by one in a stream, in place of the graph, so that other
// work can go between them.
#pragma once

#include "interposer/graphs/graphs.h"

namespace cudatap {

// Whether that would do what the graph does. The stream's context must be current.
WhyWhole why_whole(const Graphs& graphs, const Executable& executable, const StreamRef& stream);

// For a kernel that ran without its probes, or was not saved.
std::string in_words(WhyWhole why);

// What a kernel node comes to as a launch in a stream. It has views of the setting.
class NodeLaunch {
 public:
  NodeLaunch(const KernelSetting& setting, CUstream stream);
  NodeLaunch(const NodeLaunch&) = delete;
  NodeLaunch& operator=(const NodeLaunch&) = delete;

  const LaunchRequest& request() const { return request_; }

 private:
  std::vector<CUlaunchAttribute> attributes_;
  LaunchRequest request_{};
};

// Queues one node of a graph that need not run whole.
CUresult run_node(const GraphDriver& driver, const Node& node, CUstream stream);

// The driver runs the launches of one graph in turn, whatever their streams. Where some of them go
// node by node, these two keep that order.
void await_last_launch(const Graphs& graphs, const Executable::LastLaunch& last,
                       const StreamRef& stream);
void mark_last_launch(const Graphs& graphs, Executable::LastLaunch& last, const StreamRef& stream);
// Null if there is none, or it has ended with its context.
CUevent event_after(const Graphs& graphs, const Executable::LastLaunch& last);

}  // namespace cudatap
