#include "cmd/run_file/graph_assembler.h"

#include <fmt/core.h>

#include <utility>

#include "cmd/run_file/assembler.h"
#include "cmd/run_file/sites.h"
#include "cmd/run_file/tables.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::run_file {
namespace {

// A filter may leave one node of thousands. Walking this many takes some seconds.
constexpr uint64_t kMostNodesVisited = 4'000'000'000;

constexpr const char* kChangedMidGraph =
    "another node of the graph may have changed them first; --hash reads them node by node";

}  // namespace

Graphs& GraphAssembler::graphs() {
  return made_if_absent(assembler_.run().graphs);
}

GraphAssembler::ProcessCaptures& GraphAssembler::process(Id id) {
  if (id >= processes_.size()) processes_.resize(id + 1);
  return processes_[id];
}

void GraphAssembler::add(const run::Capture& capture) {
  const Run& run = assembler_.run();
  const Id id = look_up(run.threads, capture.thread, "thread").process;
  look_up(run.streams, capture.stream, "stream");
  checked_site(run, capture.site);
  if (Timeline* timeline = run.timeline.get()) {
    timeline->add(Timeline::Kind::capture, id, timeline->captures, capture);
  }
  ProcessCaptures& captures = process(id);
  if (!capture.began) {
    if (captures.open > 0 && --captures.open == 0) captures.current = kNoId;
  } else if (captures.open++ == 0) {
    captures.current = static_cast<Id>(graphs().captures.size());
    graphs().captures.push_back({capture.thread, capture.stream, assembler_.next_launch(id)});
  }
}

void GraphAssembler::allocated(const run::Allocation& allocation, Id process) {
  if (process >= processes_.size() || processes_[process].current == kNoId) return;
  // Other memory that is allocated during a capture is allocated once, like any other.
  if (allocation.kind != AllocationKind::tensor && allocation.kind != AllocationKind::graph) return;
  graphs().made_in.resize(allocation.id + 1, kNoId);
  graphs().made_in.back() = processes_[process].current;
}

void GraphAssembler::freed(Id allocation) {
  if (allocation >= is_freed_.size()) is_freed_.resize(allocation + 1);
  is_freed_[allocation] = true;
  ++frees_;
}

void GraphAssembler::add(const run::KernelNode& node) {
  const Launch launch = assembler_.resolved(node.launch);
  append(settings_, node.id, Setting{launch, frees_}, "kernel_node");
  const Id capture = process(assembler_.run().process_of(launch)).current;
  graphs().settings.push_back(
      {node.captured, launch.time, node.captured ? capture : kNoId, launch.thread});
}

void GraphAssembler::add(run::Graph graph) {
  GraphInProgress progress;
  for (const run::GraphNode& node : graph.nodes) {
    for (const uint32_t earlier : node.after) look_up(progress.nodes, earlier, "node");
    progress.nodes.emplace_back();
  }
  append(graphs_, graph.id, std::move(progress), "graph");
  graphs().all.push_back(std::move(graph));
}

void GraphAssembler::add(const run::GraphUpdate& update) {
  const run::Graph& graph = look_up(graphs().all, update.graph, "graph");
  for (const run::NodeState& state : update.nodes) {
    if (look_up(graph.nodes, state.node, "node").kind != NodeKind::kernel) {
      throw Error(fmt::format("node {} of graph {} is not a kernel", state.node, graph.id));
    }
    NodeInProgress& node = graphs_[graph.id].nodes[state.node];
    node = {state};
    if (!state.kernel_node) continue;
    look_up(settings_, *state.kernel_node, "kernel_node");
    node.id = static_cast<Id>(graphs().nodes.size());
    graphs().nodes.push_back({graph.id, state.node, *state.kernel_node});
  }
}

// What a graph allocates is there for each replay. So is a tensor that its capture made and gave
// back, for as long as the pool keeps the memory.
bool GraphAssembler::is_gone(const Pointer& pointer, uint64_t address, Id process) const {
  const Run& run = assembler_.run();
  if (pointer.allocation >= is_freed_.size() || !is_freed_[pointer.allocation]) return false;
  if (!belongs_to_a_graph(run, pointer.allocation)) return true;
  if (run.allocations[pointer.allocation].kind == AllocationKind::graph) return false;
  const std::optional<Pointer> now = assembler_.space(process).resolve(address, 0);
  return !now || now->freed != 0;
}

// Launches share their bytes, until a buffer is freed from under the node.
const Launch& GraphAssembler::with_frees_marked(Id setting) {
  Launch& launch = settings_[setting].launch;
  if (std::exchange(settings_[setting].frees, frees_) == frees_) return launch;
  Run& run = assembler_.run();
  const Bank bank = launch.params();
  Pointer* marked = nullptr;
  for (size_t i = 0; i < bank.pointers.size(); ++i) {
    const Pointer& pointer = bank.pointers[i];
    if (pointer.freed != 0 || !is_gone(pointer, bank.word_at(pointer.at), run.process_of(launch))) {
      continue;
    }
    if (marked == nullptr) {
      const size_t size = bank.pointers.size_bytes() + bank.bytes.size();
      std::byte* data = run.arena.allocate(size);
      std::memcpy(data, launch.data, size);
      launch.data = data;
      marked = reinterpret_cast<Pointer*>(data);
    }
    marked[i].freed = 1;
  }
  return launch;
}

void GraphAssembler::set_constants(Launch& launch, const run::Snapshot& snapshot) {
  Run& run = assembler_.run();
  if (snapshot.constants)
    launch.constants = assembler_.resolved_constants(launch, *snapshot.constants);
  if (snapshot.constants_unknown.empty()) return;
  const auto [entry, is_new] = details_.try_emplace({launch.details, snapshot.constants_unknown},
                                                    static_cast<Id>(run.details.size()));
  if (is_new) {
    LaunchDetails details = run.details[launch.details];
    details.constants_unknown = snapshot.constants_unknown;
    run.details.push_back(std::move(details));
  }
  launch.details = entry->second;
}

void GraphAssembler::add_node_launch(const run::GraphLaunch& replay, const NodeInProgress& node,
                                     uint64_t n) {
  Run& run = assembler_.run();
  Launch launch = with_frees_marked(graphs().nodes[node.id].setting);
  if (run.process_of(launch) != run.threads[replay.thread].process) {
    throw Error("the graph has a node of another process");
  }
  launch.n = n;
  launch.time = replay.time;
  launch.thread = replay.thread;
  launch.node = node.id;
  launch.result = replay.result;
  // A node on another device keeps the stream that it was made with, which tells its device.
  if (run.context_of(launch).device == run.contexts[run.streams[replay.stream].context].device) {
    launch.stream = replay.stream;
  }
  if (node.state.snapshot) {
    set_constants(launch, look_up(replay.snapshots, *node.state.snapshot, "snapshot"));
  } else if (node.state.constants_in_doubt && !replay.stepped) {
    set_constants(launch, {{}, kChangedMidGraph});
  }
  assembler_.append_launch(launch);
}

void GraphAssembler::expand(const run::GraphLaunch& launch, Id graph) {
  const std::vector<run::GraphNode>& kinds = graphs().all[graph].nodes;
  const std::vector<NodeInProgress>& nodes = graphs_[graph].nodes;
  if (launch.n > UINT64_MAX - 1 - nodes.size()) throw Error("\"n\" is too large");
  const uint64_t end = uint64_t{launch.skipped} + launch.launches;
  uint64_t selected = 0;
  uint64_t n = launch.n;
  for (size_t i = 0; i < nodes.size() && selected < end; ++i, ++nodes_visited_) {
    const NodeInProgress& node = nodes[i];
    if (kinds[i].kind != NodeKind::kernel || node.state.disabled) continue;
    if (node.id != kNoId && (!launch.out_of_range || node.state.in_range) &&
        selected++ >= launch.skipped) {
      add_node_launch(launch, node, n);
    }
    ++n;
  }
  if (selected < end) {
    throw Error(fmt::format("it counts {} launches, but graph {} has {}", end, graph, selected));
  }
}

void GraphAssembler::add(const run::GraphLaunch& launch) {
  Run& run = assembler_.run();
  const Id id = look_up(run.threads, launch.thread, "thread").process;
  const Id context = look_up(run.streams, launch.stream, "stream").context;
  const Id site = checked_site(run, launch.site);
  ++run.counts.graph_launches;
  if (Timeline* timeline = run.timeline.get()) {
    timeline->add(
        Timeline::Kind::graph_launch, id, timeline->graph_launches,
        {launch.thread, launch.stream, launch.time, launch.result, launch.graph.value_or(kNoId)});
  }
  if (!launch.graph) return;
  look_up(graphs_, *launch.graph, "graph");
  if (run.contexts[context].process != id) {
    throw Error("the launch's thread and stream belong to different processes");
  }
  const uint64_t ordinal = graphs_[*launch.graph].launches++;
  if (launch.launches == 0) return;
  graphs().node_launches += launch.launches;
  if (graphs().node_launches > run::kMostNodeLaunches || nodes_visited_ > kMostNodesVisited) {
    throw PastLimit(
        fmt::format("its graphs launch more kernels than can be read, which is {} million at most, "
                    "among {} billion nodes; record with "
                    "--launch-count or --range",
                    run::kMostNodeLaunches / 1'000'000, kMostNodesVisited / 1'000'000'000));
  }
  graphs().replays.push_back({launch.n, ordinal, site, launch.stepped});
  const size_t first = run.launches.size();
  expand(launch, *launch.graph);
  if (launch.stepped) stepped_.emplace_back(first, run.launches.size());
}

void GraphAssembler::add(const run::NodeConstants& constants) {
  Run& run = assembler_.run();
  Launch* launch = nullptr;
  // Other threads may have launched graphs since, so the search goes back from the latest.
  for (size_t i = stepped_.size(); i-- > 0 && launch == nullptr; ++nodes_visited_) {
    const auto [first, end] = stepped_[i];
    const std::span<Launch> nodes = std::span(run.launches).subspan(first, end - first);
    const auto found = std::ranges::lower_bound(nodes, constants.launch, {}, &Launch::n);
    if (found != nodes.end() && found->n == constants.launch) launch = &*found;
  }
  if (launch == nullptr || nodes_visited_ > kMostNodesVisited) {
    throw Error(fmt::format("launch {} is no node of a recent stepped graph", constants.launch));
  }
  set_constants(*launch, constants.snapshot);
  graphs().with_own_constants.push_back(constants.launch);
}

void GraphAssembler::finish() {
  if (!assembler_.run().graphs) return;
  std::ranges::sort(graphs().replays, {}, &Graphs::Replay::n);
  std::ranges::sort(graphs().with_own_constants);
}

}  // namespace cudatap::run_file
