// A run file, in any form that it is kept in, and what `show`, `diff` and `check` make of it.
#include "cmd/check/check.h"
#include "cmd/diff/compare.h"
#include "cmd/render/check/reports.h"
#include "cmd/render/diff_json.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/launch_json.h"
#include "cmd/render/launch_text.h"
#include "cmd/render/run_text.h"
#include "cmd/run_reader/reader.h"
#include "input_file.h"
#include "targets.h"

namespace cudatap::fuzz {
namespace {

// A graph lets a small file have millions, and each would take the time of a whole input.
constexpr size_t kMostLaunchesUsed = 1000;
constexpr size_t kMostLaunchesShown = 4;

void show(const types::TypedRun& typed) {
  render::Page page(false);
  render::add_summary(typed.run(), page);
  std::vector<const run_file::Launch*> launches;
  for (const run_file::Launch& launch : typed.run().launches) {
    if (launches.size() < kMostLaunchesShown) launches.push_back(&launch);
  }
  const render::LaunchTable table(typed, launches);
  table.add_heading(page);
  for (const run_file::Launch* launch : launches) {
    table.add_row(*launch, page);
    render::add_launch(typed, *launch, page);
    render::launch_json(typed, *launch);
  }
  require(page.take().find_first_of("\x1b\r\a") == std::string::npos,
          "no control character reaches the terminal");
}

void diff_with_itself(const types::TypedRun& typed) {
  const diff::Comparison comparison = diff::compare(typed, typed);
  require(comparison.verdict != diff::Verdict::different, "no run differs from itself");
  render::Page page(false);
  render::add_comparison(comparison, typed, typed, page);
  render::comparison_json(comparison);
}

void check_and_report(const types::TypedRun& typed) {
  const diff::IgnoreRules no_rules({});
  render::CheckReports reports(no_rules, false, false);
  reports.add(typed, check::check(typed, {.rules = &no_rules}));
  reports.text();
  reports.json();
  reports.sarif();
}

}  // namespace

bool fuzz_run_file(Bytes input) {
  const InputFile file(input);
  std::optional<run_file::Run> run;
  if (!succeeds([&] { run = run_file::read_run(file.path(), run_file::Detail::timeline); })) {
    return false;
  }
  if (run->launches.size() > kMostLaunchesUsed) return true;
  const types::TypedRun typed(*run);
  for (const auto command : {show, diff_with_itself, check_and_report}) {
    succeeds([&] { command(typed); });
  }
  return true;
}

}  // namespace cudatap::fuzz
