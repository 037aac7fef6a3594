#include "cmd/render/check/finding_json.h"

#include <nlohmann/json.hpp>

#include "cmd/render/check/finding_text.h"
#include "cmd/render/graph_view.h"
#include "cmd/render/json_text.h"
#include "cmd/render/launch_json.h"
#include "cmd/run_file/sites.h"

namespace cudatap::render {
namespace {

using Json = nlohmann::ordered_json;

Json kernel_json(const types::TypedRun& typed, run::Id kernel) {
  return kernel == run_file::kNoId ? Json() : Json(typed.kernel_name(kernel));
}

Json call_site_json(const run_file::Run& run, run::Id site) {
  return or_null(run_file::called_from(run, site));
}

Json related_json(const types::TypedRun& typed, const findings::Related& related) {
  const run_file::Launch* launch = check::launch_of(typed.run(), related.launch);
  Json json;
  json["role"] = related.role;
  json["what"] = related.what;
  json["launch"] = or_null(related.launch);
  json["kernel"] = kernel_json(typed, launch != nullptr ? launch->kernel : run_file::kNoId);
  json["call_site"] =
      call_site_json(typed.run(), site_of(typed.run(), related.launch, related.site));
  return json;
}

}  // namespace

Json finding_json(const types::TypedRun& typed, const findings::Finding& finding) {
  const run_file::Run& run = typed.run();
  const run_file::Launch* launch = check::launch_of(run, finding.launch);
  Json json;
  json["kind"] = finding.kind;
  json["certainty"] = finding.certainty == findings::Certainty::certain ? "certain" : "suspicion";
  json["summary"] = finding.summary;
  json["run"] = run.path;
  json["launch"] = or_null(finding.launch);
  json["kernel"] = kernel_json(typed, check::kernel_of(run, finding));
  json["graph"] = Json();
  if (launch != nullptr) add_graph_json(run, *launch, json);
  json["process"] = launch != nullptr ? Json(run.process_of(*launch)) : Json();
  json["rank"] =
      or_null(launch != nullptr ? run_file::rank_of(run.processes[run.process_of(*launch)]) : "");
  json["argument"] = or_null(finding.argument);
  json["symbol"] = or_null(finding.symbol);
  json["field"] = or_null(finding.field);
  json["offset"] = or_null(finding.offset);
  json["call_site"] = call_site_json(run, site_of(run, finding.launch, finding.site));
  json["source"] = Json();
  if (finding.source) {
    json["source"]["file"] = finding.source->file;
    json["source"]["line"] = finding.source->line;
  }
  json["evidence"] = Json::array();
  for (const findings::Evidence& evidence : finding.evidence) {
    Json& line = json["evidence"].emplace_back();
    line["label"] = evidence.label;
    line["text"] = evidence.text;
  }
  json["related"] = Json::array();
  for (const findings::Related& related : finding.related) {
    json["related"].push_back(related_json(typed, related));
  }
  json["data"] = Json::object();
  for (const auto& [name, value] : finding.data) {
    json["data"][name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  json["next_step"] = finding.next_step;
  json["repeats"] = finding.repeats;
  if (finding.shows_launch && launch != nullptr) add_values_json(typed, *launch, json);
  return json;
}

}  // namespace cudatap::render
