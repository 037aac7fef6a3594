// All that one process knows of its graphs.
#pragma once

#include <memory>

#include "interposer/graphs/executable.h"

namespace cudatap {

class Graphs {
 public:
  // Made at the process's first graph call.
  static Graphs& of(Recorder& recorder);

  std::optional<GraphReading> read(CUgraph graph) { return read_graph(driver, origins, graph); }

  void instantiated(CUgraphExec handle, CUgraph graph, uint64_t flags);
  // Null for a handle that no hook has seen.
  std::shared_ptr<Executable> find(CUgraphExec handle);
  // Call it before the driver destroys it: from then on the handle may be another's.
  std::shared_ptr<Executable> forget(CUgraphExec handle);
  void forget_all();

  // Any kernel of any graph may launch such a graph, and only kernels of graphs can.
  bool has_device_launchable() const { return device_launchable_ > 0; }
  const LaunchPlan& publish(Executable& executable) {
    return executable.publish(recorder.calls, published_);
  }

  Recorder& recorder;
  const GraphDriver driver;
  NodeOrigins origins;

 private:
  friend class Recorder;

  struct Entry {
    std::shared_ptr<Executable> executable;
    bool is_device_launchable = false;
  };

  explicit Graphs(Recorder& owner) : recorder(owner), origins(owner, driver) {}

  std::mutex mutex_;
  std::unordered_map<CUgraphExec, Entry> executables_;
  std::atomic<int> device_launchable_ = 0;
  uint32_t published_ = 0;
};

}  // namespace cudatap
