#include "cmd/commands/report.h"

#include <fmt/core.h>

#include "cmd/commands/report_files.h"
#include "cmd/commands/signatures.h"
#include "cmd/diff/blind_spots.h"
#include "cmd/jobs/run_set.h"
#include "cmd/render/html/run_page.h"
#include "cmd/render/output.h"
#include "cmd/render/perfetto/trace_events.h"
#include "cmd/run_file/selection.h"
#include "cmd/run_reader/reader.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

// Fewer are done before anyone wonders.
constexpr size_t kKernelsWorthANotice = 20;

run_file::Run read_single_run(const ExportArguments& arguments) {
  if (jobs::is_set(arguments.run)) {
    const std::vector<std::string> files = jobs::files_of(arguments.run);
    throw Error(fmt::format("{} is a job of {}, and this takes one run. Name one, such as {}",
                            arguments.run, count_of(files.size(), "file"), files.front()));
  }
  return run_file::read_run(arguments.run, run_file::Detail::timeline);
}

// A run, and the launches that --kernel leaves of it.
struct SelectedRun {
  explicit SelectedRun(const ExportArguments& arguments)
      : signatures(arguments.signatures),
        run(read_single_run(arguments)),
        typed(run, &signatures),
        launches(run_file::Selection(arguments.kernel, std::nullopt).launches_of(run)) {
    if (launches.empty() && !run.launches.empty()) {
      throw Error(fmt::format("no launched kernel of {} matches '{}'; `cudatap show` lists them",
                              run.path, arguments.kernel.value_or("")));
    }
    warn_of_idle_signatures(signatures, {&typed});
    for (const std::string& message : diff::blind_spots(run)) log::warning(message);
  }

  declarations::Signatures signatures;
  const run_file::Run run;
  const types::TypedRun typed;
  const std::vector<const run_file::Launch*> launches;
};

void tell_of_disassembly(const SelectedRun& selected) {
  std::set<std::pair<std::string_view, std::string_view>> kernels;
  for (const run_file::Launch* launch : selected.launches) {
    const std::string& cubin = selected.run.module_of(*launch).cubin;
    if (!cubin.empty()) kernels.emplace(cubin, selected.run.kernels[launch->kernel].name);
  }
  if (kernels.size() < kKernelsWorthANotice) return;
  log::info(
      fmt::format("disassembling up to {} kernels; --no-sass leaves that out", kernels.size()));
}

void tell_written(const std::string& output, const SelectedRun& selected) {
  if (output == "-") return;
  log::info(
      fmt::format("{} in {}", count_of(selected.launches.size(), "launch", "launches"), output));
}

}  // namespace

int report_command(const ReportArguments& arguments) {
  namespace html = render::html;
  std::vector<std::string> inputs = arguments.ignore_files;
  inputs.push_back(arguments.run);
  check_output(arguments.output, inputs);
  const diff::IgnoreRules rules(arguments.ignore_files);
  const SelectedRun selected(arguments);
  if (selected.launches.size() > html::kMostLaunches) {
    throw Error(fmt::format(
        "{} has {} launches to show, and a page holds at most {}. Choose some "
        "with --kernel",
        selected.run.path, grouped(selected.launches.size()), grouped(html::kMostLaunches)));
  }
  // It throws if there is no such launch.
  if (arguments.launch)
    run_file::Selection(arguments.kernel, arguments.launch).launches_of(selected.run);
  if (!arguments.no_sass) tell_of_disassembly(selected);
  const html::ShownRun shown{selected.typed, selected.launches,
                             arguments.no_sass ? html::SassFor::none : html::SassFor::all};
  const check::Result result = check::check(selected.typed, {.rules = &rules});
  render::write_whole(arguments.output, html::run_page(shown, result, arguments.launch));
  tell_written(arguments.output, selected);
  return 0;
}

int export_command(const ExportArguments& arguments) {
  check_output(arguments.output, {arguments.run});
  const SelectedRun selected(arguments);
  if (selected.run.timings.empty() && !selected.launches.empty()) {
    log::info(
        "the run has no GPU times, so each launch is an instant at its call; `cudatap run "
        "--timing` records them");
  }
  render::Output output(arguments.output);
  render::write_trace_events(selected.typed, selected.launches, output);
  output.flush();
  tell_written(arguments.output, selected);
  return 0;
}

}  // namespace cudatap
