#include "cmd/render/run_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cmd/render/brief.h"
#include "cmd/render/short_names.h"
#include "cmd/run_file/baseline.h"
#include "cmd/run_file/graphs.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "cmd/wording/quoting.h"

namespace cudatap::render {
namespace {

using run_file::Launch;

bool has_nodes(const run_file::Run& run) {
  return run.graphs && run.graphs->node_launches > 0;
}

std::string node_of(const run_file::Run& run, const Launch& launch) {
  if (launch.node == run_file::kNoId) return "-";
  const run_file::Graphs::Node& node = run.graphs->nodes[launch.node];
  return fmt::format("{}:{}", node.graph, node.index);
}

std::string launch_counts(const run_file::Run& run) {
  uint64_t rejected = 0;
  uint64_t unanswered = 0;
  for (const Launch& launch : run.launches) {
    if (!launch.result) ++unanswered;
    if (launch.result.value_or(0) != 0) ++rejected;
  }
  std::string text = grouped(run.launches.size());
  if (run.end.launches_seen > run.launches.size()) text += " of " + grouped(run.end.launches_seen);
  if (rejected > 0) text += fmt::format(", {} rejected", grouped(rejected));
  if (unanswered > 0) text += fmt::format(", {} never returned", grouped(unanswered));
  if (run.counts.captured_launches > 0) {
    text += fmt::format("; {} that a capture rejected", grouped(run.counts.captured_launches));
  }
  if (run.counts.graph_launches > 0) {
    text += "; " + count_of(run.counts.graph_launches, "graph launch", "graph launches");
  }
  if (has_nodes(run)) {
    text += fmt::format(" made {} of them", grouped(run.graphs->node_launches));
  }
  return text;
}

std::string memory_counts(const run_file::Run& run) {
  const auto count = [&run](AllocationKind kind) {
    return static_cast<size_t>(std::ranges::count(run.allocations, kind, &run::Allocation::kind));
  };
  const size_t variables = count(AllocationKind::symbol);
  const size_t tensors = count(AllocationKind::tensor);
  return fmt::format(
      "{}, {}{}{}, {}", count_of(run.allocations.size() - variables - tensors, "allocation"),
      tensors == 0 ? "" : count_of(tensors, "tensor") + ", ",
      variables == 0 ? "" : count_of(variables, "device variable") + ", ",
      count_of(run.counts.copies, "copy", "copies"), count_of(run.counts.memsets, "memset"));
}

Cell verification(const run::Verification& verify) {
  return {fmt::format("CUPTI saw {} run, {} missing{}", count_of(verify.kernels, "kernel"),
                      verify.missing == 0 ? "none" : grouped(verify.missing),
                      verify.finished ? "" : "; it did not finish its count"),
          verify.missing == 0 ? Ink::plain : Ink::red};
}

}  // namespace

std::string command_line(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + quoted_where_needed(word);
  return line;
}

void add_summary(const run_file::Run& run, Page& page) {
  std::vector<Row> rows;
  const auto add = [&rows](const char* label, Cell value) {
    rows.push_back({{label, Ink::bold}, std::move(value)});
  };
  add("command", {command_line(run.header.command)});
  add("recorded",
      {fmt::format("{} on {}, by {}", run.header.started, run.header.host, run.header.tool)});
  const std::string ending = run_file::ending_of(run.end);
  add("ended",
      {ending.empty() ? "not seen" : ending + ", after " + brief_duration(run.end.duration),
       run.end.exit_code == 0 ? Ink::plain : Ink::red});
  std::map<int32_t, std::string> devices;
  for (const run::Context& context : run.contexts) {
    if (context.device) devices.try_emplace(*context.device, brief_device(context));
  }
  for (const auto& device : devices) add("device", {device.second});
  if (run.processes.size() > 1) add("processes", {grouped(run.processes.size())});
  add("launches", {launch_counts(run)});
  if (run.baseline) {
    add("baseline", {fmt::format("of {}; the values are the first one's",
                                 count_of(run.baseline->runs, "run"))});
  }
  add("memory", {memory_counts(run)});
  if (std::string filter = run_file::filter_of(run.header.options); !filter.empty()) {
    add("filter", {std::move(filter)});
  }
  if (run.end.verify) add("verify", verification(*run.end.verify));
  for (const run::Gap& gap : run.end.gaps) {
    add("incomplete", {fmt::format("{} ({})", gap.message, gap.kind), Ink::yellow});
  }
  for (const std::string& note : run.end.notes) add("note", {note});
  page.table(rows);
}

LaunchTable::LaunchTable(const types::TypedRun& typed, std::span<const Launch* const> launches)
    : typed_(typed),
      shows_process_(typed.run().processes.size() > 1),
      shows_time_(!typed.run().timings.empty()),
      shows_result_(std::any_of(launches.begin(), launches.end(),
                                [](const Launch* launch) { return launch->result != 0; })) {
  const ShortNames names({&typed});
  for (const run::Kernel& kernel : typed.run().kernels) {
    names_.push_back(names.of(typed.kernel_name(kernel.id)));
  }
  Page::fit(heading(), widths_);
  for (const Launch* launch : launches) Page::fit(cells_of(*launch), widths_);
}

Row LaunchTable::heading() const {
  Row cells = {{"launch"}, {"kernel"}, {"grid"}, {"block"}, {"shared"}, {"stream"}};
  if (has_nodes(typed_.run())) cells.push_back({"graph:node"});
  if (shows_process_) cells.push_back({"process"});
  if (shows_time_) cells.push_back({"GPU time"});
  if (shows_result_) cells.push_back({"result"});
  cells.push_back({"arguments"});
  for (Cell& cell : cells) cell.ink = Ink::bold;
  return cells;
}

// The last cell is left for the arguments, which take long to format and decide no width.
Row LaunchTable::cells_of(const Launch& launch) const {
  const run_file::Run& run = typed_.run();
  Row cells = {{std::to_string(launch.n)},
               {names_[launch.kernel]},
               {types::format_dimensions(launch.grid)},
               {types::format_dimensions(launch.block)},
               {std::to_string(launch.shared)},
               {std::to_string(launch.stream)}};
  if (has_nodes(run)) cells.push_back({node_of(run, launch)});
  if (shows_process_) cells.push_back({std::to_string(run.process_of(launch))});
  if (shows_time_) {
    const run::Timing* timing = run.find_timing(launch.n);
    cells.push_back({timing != nullptr ? brief_duration(*timing) : "-"});
  }
  if (shows_result_) {
    cells.push_back(launch.result == 0 ? Cell{"ok"}
                                       : Cell{types::format_result(launch.result), Ink::red});
  }
  cells.emplace_back();
  return cells;
}

Row LaunchTable::row_of(const Launch& launch) const {
  Row cells = cells_of(launch);
  cells.back().text = brief_arguments(typed_, launch);
  return cells;
}

}  // namespace cudatap::render
