#include "cmd/render/graph_view.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cmd/render/brief.h"
#include "cmd/run_file/graphs.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

bool has_constants_of_graph(const run_file::Run& run, const run_file::Launch& launch) {
  return launch.constants != run_file::kNoId &&
         !std::ranges::binary_search(run.graphs->with_own_constants, launch.n);
}

}  // namespace

void add_graph_facts(const run_file::Run& run, const run_file::Launch& launch,
                     std::vector<Row>& rows) {
  if (launch.node == run_file::kNoId) return;
  const run_file::Graphs::Node& node = run.graphs->nodes[launch.node];
  const run_file::Graphs::Setting& setting = run.graphs->settings[node.setting];
  const run_file::Graphs::Replay& replay = run_file::replay_of(run, launch);
  const auto add = [&rows](const char* label, std::string value) {
    rows.push_back({{label, Ink::faint}, {std::move(value)}});
  };
  const std::string caller = run_file::called_from(run, replay.site);
  add("call", fmt::format("cuGraphLaunch{}{}", caller.empty() ? "" : " from " + caller,
                          replay.stepped ? ", run node by node" : ""));
  add("graph", fmt::format("{}, replay {}", node.graph, replay.ordinal));
  add("node", fmt::format("{} of {}, {} {} after the start", node.index,
                          grouped(run.graphs->all[node.graph].nodes.size()),
                          setting.captured ? "captured" : "set", brief_duration(setting.time)));
  if (has_constants_of_graph(run, launch)) add("constants", "as they were when the graph began");
}

void add_graph_json(const run_file::Run& run, const run_file::Launch& launch,
                    nlohmann::ordered_json& json) {
  if (launch.node == run_file::kNoId) return;
  const run_file::Graphs::Node& node = run.graphs->nodes[launch.node];
  const run_file::Graphs::Replay& replay = run_file::replay_of(run, launch);
  nlohmann::ordered_json& graph = json["graph"];
  graph["id"] = node.graph;
  graph["replay"] = replay.ordinal;
  graph["node"] = node.index;
  graph["captured"] = run.graphs->settings[node.setting].captured;
  graph["stepped"] = replay.stepped;
  graph["constants_at_start"] = has_constants_of_graph(run, launch);
  if (const std::string caller = run_file::called_from(run, replay.site); !caller.empty()) {
    graph["called_from"] = caller;
  }
}

}  // namespace cudatap::render
