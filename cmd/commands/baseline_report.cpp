#include "cmd/commands/baseline_report.h"

#include <fmt/core.h>

#include "cmd/diff/blind_spots.h"
#include "cmd/log/log.h"
#include "cmd/render/short_names.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap {
namespace {

std::string launch_count(uint64_t count) {
  return count_of(count, "launch", "launches");
}

std::string launches_from(const types::TypedRun& typed, const diff::Lessons::Launches& launches) {
  const run_file::Launch& first = typed.run().launches[launches.first];
  const std::string site = run_file::called_from(typed.run(), first.site);
  return fmt::format("{}{} launch {}, {}{}", launch_count(launches.count),
                     launches.count == 1 ? ":" : "; the first is", first.n,
                     render::ShortNames({&typed}).of(typed.kernel_name(first.kernel)),
                     site.empty() ? "" : ", called from " + site);
}

std::vector<std::string> what_varies(const types::TypedRun& typed,
                                     const run_file::Baseline& baseline,
                                     const diff::Lessons& lessons) {
  std::vector<std::string> lines;
  if (!baseline.trials.empty()) {
    lines.push_back("an autotuner's trials vary: " + launch_count(lessons.trials));
  }
  if (baseline.choices_vary)
    lines.emplace_back("an autotuner's choices vary, so any of its candidates will do");
  if (!baseline.pools.empty()) {
    lines.push_back("blocks move within " + count_of(baseline.pools.size(), "allocation") +
                    " of a memory pool");
  }
  if (lessons.lacking.count > 0) {
    lines.push_back("other runs lack " + launches_from(typed, lessons.lacking));
  }
  if (lessons.extra > 0) lines.push_back("other runs add up to " + launch_count(lessons.extra));
  if (lessons.values.count > 0)
    lines.push_back("values vary in " + launches_from(typed, lessons.values));
  if (lessons.results.count > 0) {
    lines.push_back("results vary in " + launches_from(typed, lessons.results));
  }
  if (lines.empty() && !baseline.variations.empty()) lines.emplace_back("only code or inputs vary");
  return lines;
}

void warn_of_blindness(uint64_t launches, const diff::Lessons& lessons, bool choices_vary) {
  const uint64_t own = launches - lessons.trials;
  if (2 * lessons.lacking.count > own) {
    log::warning(fmt::format(
        "{} of {} come and go, so this baseline is nearly blind to launches; give the program a "
        "fixed amount of work, or record a part with --range",
        grouped(lessons.lacking.count), launch_count(own)));
  }
  if (2 * lessons.blind.count > own) {
    log::warning(
        fmt::format("most of the arguments vary in {} of {}, so this baseline is nearly blind to "
                    "them; seed the "
                    "program and give it the same input",
                    grouped(lessons.blind.count), launch_count(own)));
  }
  if (2 * lessons.results.count > own) {
    log::warning(
        fmt::format("results vary in {} of {}, so this baseline is nearly blind to buffers; {}",
                    grouped(lessons.results.count), launch_count(own),
                    choices_vary ? "switch autotuning off, or keep its cache"
                                 : "seed the program, and choose deterministic algorithms"));
  }
}

}  // namespace

void report_lessons(const types::TypedRun& typed, const run_file::Baseline& baseline,
                    const diff::Lessons& lessons, const std::string& name) {
  const uint64_t launches = typed.run().launches.size();
  const std::vector<std::string> lines = what_varies(typed, baseline, lessons);
  log::info(fmt::format("made {} from {} of {}{}", name, count_of(baseline.runs, "run"),
                        launch_count(launches),
                        lines.empty() && baseline.runs > 1 ? "; nothing varies" : ""));
  for (const std::string& line : lines) log::info(line);
  if (baseline.runs == 1) log::warning("one run cannot show what varies; give --runs 2 or more");
  warn_of_blindness(launches, lessons, baseline.choices_vary);
  for (const std::string& message : diff::blind_spots(typed.run())) {
    log::warning("no run will diff as the same: " + message);
  }
}

}  // namespace cudatap
