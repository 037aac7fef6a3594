#include "cmd/render/html/run_index.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cmd/render/brief.h"
#include "cmd/render/html/columns.h"
#include "cmd/render/html/launch_views.h"
#include "cmd/render/html/plots.h"
#include "cmd/render/run_text.h"
#include "cmd/render/short_names.h"
#include "cmd/render/site_view.h"
#include "cmd/render/stream_tracks.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"

namespace cudatap::render::html {
namespace {

using run_file::Launch;

void add_table(const ShownRun& shown, nlohmann::json& index) {
  const run_file::Run& run = shown.typed.run();
  const LaunchTable table(shown.typed, shown.launches);
  Columns columns(table.heading());
  Columns hidden({{"site"}, {"range"}});
  for (const Launch* launch : shown.launches) {
    columns.add(table.row_of(*launch));
    hidden.add({{run_file::called_from(run, launch->site)}, {ranges_in_words(run, launch->site)}});
  }
  index["columns"] = columns.json();
  index["hiddenColumns"] = hidden.json();
}

void add_timeline(const ShownRun& shown, nlohmann::json& index) {
  const run_file::Run& run = shown.typed.run();
  const StreamTracks tracks = stream_tracks(run, shown.launches);
  index["track"] = tracks.track_of;
  nlohmann::json& names = index["tracks"] = nlohmann::json::array();
  for (const auto& [stream, layer] : tracks.tracks) {
    const run::Process& process = run.processes[run.contexts[run.streams[stream].context].process];
    const std::string prefix = run.processes.size() > 1 ? process_in_words(process) + ", " : "";
    names.push_back(layer > 0 ? "" : printable(prefix + stream_in_words(run, stream)));
  }
  for (const char* key : {"called", "start", "end"}) index[key] = nlohmann::json::array();
  for (const Launch* launch : shown.launches) {
    index["called"].push_back(launch->time);
    if (run.timings.empty()) continue;
    const run::Timing* timing = run.find_timing(launch->n);
    index["start"].push_back(timing != nullptr ? nlohmann::json(timing->start) : nullptr);
    index["end"].push_back(timing != nullptr ? nlohmann::json(timing->end) : nullptr);
  }
}

void add_kernels(const ShownRun& shown, Store& store, nlohmann::json& index) {
  const ShortNames names({&shown.typed});
  const Plots plots = add_plots(shown, store);
  nlohmann::json& kernels = index["kernels"] = nlohmann::json::array();
  for (const run::Kernel& kernel : shown.typed.run().kernels) {
    const std::string& name = shown.typed.kernel_name(kernel.id);
    kernels.push_back({{"name", printable(name)},
                       {"short", printable(names.of(name))},
                       {"mangled", printable(kernel.name)},
                       {"arguments", plots.arguments[kernel.id]},
                       {"constants", plots.constants[kernel.module]}});
  }
  nlohmann::json& kernel_of = index["kernel"] = nlohmann::json::array();
  for (const Launch* launch : shown.launches) kernel_of.push_back(launch->kernel);
}

}  // namespace

nlohmann::json run_index(const ShownRun& shown, Store& store) {
  const run_file::Run& run = shown.typed.run();
  nlohmann::json index = {{"path", run.path}, {"seen", grouped(run.launches_seen())}};
  index["summary"] = store.add_text([&](Page& page) {
    add_summary(run, page);
    if (shown.launches.size() == run.launches.size()) return;
    page.line();
    page.line(fmt::format("this page has {} of its {}", grouped(shown.launches.size()),
                          count_of(run.launches.size(), "launch", "launches")),
              Ink::yellow);
  });
  index["view"] = add_launch_views(shown, store);
  add_table(shown, index);
  add_timeline(shown, index);
  add_kernels(shown, store, index);
  return index;
}

}  // namespace cudatap::render::html
