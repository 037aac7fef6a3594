#include "cmd/collect/graph_decoder.h"

#include <algorithm>
#include <utility>

#include "cmd/collect/graph_json.h"
#include "cmd/collect/launch_decoder.h"
#include "cmd/collect/segment_checks.h"

namespace cudatap {
namespace {

constexpr size_t kMostRepeatableNodes = 1 << 20;

// A damaged segment may hold any byte where a bool was written.
bool flag_in(const bool& flag) {
  return bytes_of(flag)[0] != std::byte{0};
}

}  // namespace

bool GraphDecoder::decode(SegmentRecord& record, bool last_chance) {
  if (record.type == segment::GraphLaunch::kType) return decode_launch(record, last_chance);
  if (record.type == segment::NodeConstants::kType) {
    return decode_node_constants(record.content, last_chance);
  }
  if (record.type == segment::Capture::kType) {
    decode_capture(record);
  } else if (record.type == segment::KernelNode::kType) {
    decode_kernel_node(record);
  } else if (record.type == segment::Graph::kType) {
    decode_graph(record.content);
  } else if (record.type == segment::GraphUpdate::kType) {
    decode_update(record.content);
  } else {
    damaged_segment("a record has an unknown type");
  }
  return true;
}

void GraphDecoder::decode_capture(SegmentRecord& record) {
  const auto raw = record.content.next<segment::Capture>();
  process_.run.writer.write(run::Capture{raw.ended == 0, defined(process_.threads, raw.thread),
                                         defined(process_.streams, raw.stream), record.time,
                                         sites_.site_of_thread(raw.thread)});
}

void GraphDecoder::decode_kernel_node(SegmentRecord& record) {
  RunInProgress& run = process_.run;
  const Hash content = hash_of(record.content.slice(0, record.content.size()));
  const auto raw = record.content.next<segment::KernelNode>();
  run::KernelNode node{totals_.kernel_nodes, raw.captured != 0,
                       decode_launch_fields(process_, raw.launch, record)};
  node.launch.site = sites_.site_of_thread(raw.launch.thread);
  if (raw.result != 0) {
    node.launch.result = raw.result;
    run.writer.write(node.launch);
    return;
  }
  // After an allocation the same addresses may mean other buffers.
  if (std::exchange(allocations_, run.allocations) != run.allocations ||
      repeatable_.size() == kMostRepeatableNodes) {
    repeatable_ = decltype(repeatable_)();
  }
  const Hash key{content.high + node.launch.site.value_or(segment::kNone), content.low};
  const auto [known, is_new] = repeatable_.try_emplace(key, node.id);
  kernel_nodes_.push_back(known->second);
  if (!is_new) return;
  ++totals_.kernel_nodes;
  run.writer.write(node);
}

void GraphDecoder::decode_graph(CheckedReader& content) {
  run::Graph graph{process_.run.graphs};
  Graph known{graph.id};
  const auto raw = content.next<segment::Graph>();
  for (uint32_t i = 0; i < raw.nodes; ++i) {
    const auto node = content.next<segment::GraphNode>();
    graph.nodes.push_back({checked(node.kind)});
    for (uint32_t k = 0; k < node.waits_for; ++k) {
      const auto earlier = content.next<uint32_t>();
      defined(known.states, earlier);
      graph.nodes.back().after.push_back(earlier);
    }
    known.states.push_back({.node = i});
  }
  ++process_.run.graphs;
  graphs_.push_back(std::move(known));
  process_.run.writer.write(graph);
}

void GraphDecoder::decode_update(CheckedReader& content) {
  const auto raw = content.next<segment::GraphUpdate>();
  Graph& graph = defined(graphs_, raw.graph);
  run::GraphUpdate update{graph.id};
  for (uint32_t i = 0; i < raw.nodes; ++i) {
    const auto node = content.next<segment::NodeState>();
    run::NodeState state{.node = node.node,
                         .disabled = flag_in(node.disabled),
                         .in_range = flag_in(node.in_range),
                         .constants_in_doubt = flag_in(node.constants_in_doubt)};
    if (node.kernel_node != segment::kNone) {
      state.kernel_node = defined(kernel_nodes_, node.kernel_node);
    }
    if (node.snapshot != segment::kNone) state.snapshot = node.snapshot;
    run::NodeState& written = defined(graph.states, node.node);
    if (state == written) continue;
    graph.nodes_in_doubt += int{state.constants_in_doubt} - int{written.constants_in_doubt};
    update.nodes.push_back(written = state);
  }
  if (!update.nodes.empty()) process_.run.writer.write(update);
}

bool GraphDecoder::decode_launch(SegmentRecord& record, bool last_chance) {
  const auto raw = record.content.next<segment::GraphLaunch>();
  for (uint32_t i = 0; i < raw.snapshots; ++i) {
    const auto bank = record.content.next<segment::BankSnapshot>();
    if (i < arrived_.size()) continue;
    auto snapshot = decode_snapshot(process_, bank, last_chance);
    if (!snapshot) return false;
    if ((record.outcome & segment::kRaced) != 0 && snapshot->constants) {
      snapshot = {{},
                  "another thread or stream may have written to them as the graph was launched"};
    }
    arrived_.push_back(std::move(*snapshot));
  }
  run::GraphLaunch launch{.thread = defined(process_.threads, raw.thread),
                          .stream = defined(process_.streams, raw.stream),
                          .time = record.time,
                          .handle = raw.handle,
                          .result = result_of(record),
                          .n = raw.number,
                          .launches = raw.recorded,
                          .skipped = raw.skipped,
                          .out_of_range = raw.out_of_range != 0,
                          .stepped = raw.stepped != 0,
                          .snapshots = std::exchange(arrived_, {}),
                          .site = sites_.site_of_thread(raw.thread)};
  if (raw.graph != segment::kNone) launch.graph = defined(graphs_, raw.graph).id;
  checked(raw.gap);
  checked(raw.why_whole);
  if (process_.run.writer.write(launch)) count(raw, launch);
  return true;
}

void GraphDecoder::count(const segment::GraphLaunch& raw, const run::GraphLaunch& launch) {
  if (launch.graph) {
    process_.run.launches += launch.launches;
    totals_.node_launches += launch.launches;
  }
  if (launch.result.value_or(0) != 0) return;
  ++totals_.with_gap[static_cast<size_t>(raw.gap)];
  if (!launch.graph || launch.launches == 0) return;
  ++totals_.run_whole[static_cast<size_t>(raw.why_whole)];
  const auto is_unknown = [](const run::Snapshot& one) { return !one.constants_unknown.empty(); };
  if ((graphs_[raw.graph].nodes_in_doubt != 0 && !launch.stepped) ||
      std::ranges::any_of(launch.snapshots, is_unknown)) {
    ++totals_.with_unknown_constants;
  }
}

bool GraphDecoder::decode_node_constants(CheckedReader& content, bool last_chance) {
  const auto raw = content.next<segment::NodeConstants>();
  const auto snapshot = decode_snapshot(process_, raw.snapshot, last_chance);
  if (!snapshot) return false;
  if (!snapshot->constants) ++process_.run.unknown_snapshots;
  process_.run.writer.write(run::NodeConstants{raw.launch, *snapshot});
  return true;
}

}  // namespace cudatap
