#include "cmd/diff/graph_buffers.h"

#include <utility>

#include "cmd/run_file/graphs.h"

namespace cudatap::diff {

void GraphBuffers::renew(Step step) {
  if (!step.is_pair()) return;
  const run_file::Launch& a = a_.side.launch(step.a);
  const run_file::Launch& b = b_.side.launch(step.b);
  if ((a.node == kNoId) == (b.node == kNoId)) return;
  for_each_pointer_pair(a_.side, b_.side, step, [&](Id x, Id y) {
    a.node != kNoId ? renew(a_, a, x, y) : renew(b_, b, y, x);
  });
}

void GraphBuffers::renew(Uses& graph, const run_file::Launch& node, Id own, Id eager) {
  const run_file::Run& run = graph.side.run();
  if (!run_file::is_made_anew(run, node, own)) return;
  const uint64_t replay = run_file::replay_of(run, node).n;
  const auto [used_in, is_first] = graph.replays.try_emplace(own, replay);
  if (!is_first && std::exchange(used_in->second, replay) == replay) return;
  const auto part = [&](Id id) { pairing_.part(graph.is_a ? id : pairing_.partner_in_a(id)); };
  part(own);
  // A library's workspace lasts in eager code, while a capture gets one of its own.
  const Id before = graph.is_a ? pairing_.partner_in_a(eager) : pairing_.partner_in_b(eager);
  if (before != kNoId && run.allocations[before].size == run.allocations[own].size &&
      has_retired(graph, before, node)) {
    part(before);
  }
}

// Whether no later launch can see what the buffer holds now.
bool GraphBuffers::has_retired(Uses& graph, Id allocation, const run_file::Launch& node) {
  const run_file::Run& run = graph.side.run();
  if (graph.last.empty()) {
    graph.last.resize(run.allocations.size());
    for (const run_file::Launch& launch : run.launches) {
      for (const run_file::Pointer& pointer : launch.params().pointers) {
        // A later replay makes its own buffers anew.
        if (pointer.unread || run_file::is_made_anew(run, launch, pointer.allocation)) continue;
        graph.last[pointer.allocation] = launch.n;
      }
    }
  }
  return !run_file::is_made_anew(run, node, allocation) && graph.last[allocation] < node.n;
}

}  // namespace cudatap::diff
