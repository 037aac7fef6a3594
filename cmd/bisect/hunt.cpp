#include "cmd/bisect/hunt.h"

#include <fmt/core.h>

#include "cmd/bisect/elements.h"
#include "cmd/bisect/probed_replays.h"
#include "cmd/bisect/suspect.h"
#include "cmd/bisect/unhashed.h"
#include "cmd/diff/compare.h"
#include "cmd/diff/ignore_rules.h"
#include "cmd/run_reader/reader.h"
#include "cmd/sass/source_files.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::bisect {
namespace {

using diff::Verdict;

// Each takes two processes.
constexpr size_t kMostUnhashedLaunches = 32;

uint64_t position_of(const diff::Difference* group) {
  return group != nullptr ? group->a.value_or(group->b.value_or(UINT64_MAX)) : UINT64_MAX;
}

class Hunt {
 public:
  Hunt(const Request& request, Report& report)
      : request_(request),
        report_(report),
        rules_(request.ignore_files),
        children_(request.folder, std::chrono::nanoseconds(request.timeout), report.repeats) {}

  void run() {
    for (const Side side : kSides) {
      report_.runs[side] =
          record(side, kSideNames[side], {}, fmt::format("record the {} build", kSideNames[side]));
    }
    report_.comparison = compare(*report_.runs[kBad], "compare the builds");
    report_.verdict = report_.comparison.verdict;
    const diff::Difference* first = first_that_matters(report_.comparison);
    if (request_.launch) {
      report_.suspect = suspect_at(report_.runs, *request_.launch);
      report_.verdict = Verdict::unknown;
    }
    try {
      if (!request_.launch) {
        if (finds_unhashed_difference(position_of(first))) return examine();
        if (report_.verdict != Verdict::different) return;
        if (first != nullptr && differs_in_results_only(*first)) {
          report_.suspect = suspect_of(report_.runs, *first);
        }
      }
      if (agrees_with_itself(first) && report_.suspect) examine();
    } catch (const Error& error) {
      report_.limit = error.what();
    }
  }

 private:
  // Replays the launches before `end` whose hashes do not show all. One that differs becomes the
  // suspect. Where one is not told, the builds cannot be said to agree.
  bool finds_unhashed_difference(uint64_t end) {
    const std::vector<uint64_t> all = unhashed_launches(report_.runs, report_.comparison, end);
    if (all.empty()) return false;
    const std::span tried = std::span(all).first(std::min(all.size(), kMostUnhashedLaunches));
    const Verdict by_hashes = report_.verdict;
    if (by_hashes == Verdict::same) report_.verdict = Verdict::unknown;
    report_.again = record(kGood, "again", capture_options(*report_.runs[kGood], tried),
                           "record the good build again, and capture what hashes do not show");
    std::vector<uint64_t> untold;
    for (const uint64_t launch : tried) {
      const Verdict verdict = verdict_of_replays(launch);
      if (verdict == Verdict::unknown) untold.push_back(launch);
      if (verdict != Verdict::different) continue;
      report_.suspect = suspect_at(report_.runs, launch);
      report_.suspect->is_chosen = false;
      report_.verdict = Verdict::different;
      tell_of_untold(untold);
      return true;
    }
    untold.insert(untold.end(), all.begin() + std::ssize(tried), all.end());
    if (untold.empty()) report_.verdict = by_hashes;
    tell_of_untold(untold);
    return false;
  }

  Verdict verdict_of_replays(uint64_t launch) {
    try {
      const Suspect suspect = suspect_at(report_.runs, launch);
      if (!is_in_second_run(suspect)) return Verdict::unknown;
      const Both<ReplayAnswer> answers =
          Replays(*report_.again, *report_.runs[kBad], suspect).compare(children_);
      return answers[kGood].verdict == Verdict::same ? answers[kBad].verdict : Verdict::unknown;
    } catch (const Error&) {
      return Verdict::unknown;
    }
  }

  void tell_of_untold(const std::vector<uint64_t>& launches) {
    if (launches.empty()) return;
    report_.notes.push_back(fmt::format(
        "not compared: what {} with other code may have written to __device__ variables, or "
        "through addresses in buffers. --launch {} tries the first",
        count_of(launches.size(), "launch", "launches"), launches.front()));
  }

  bool is_in_second_run(const Suspect& suspect) const {
    const run_file::Launch* launch = report_.again->run.find_launch(suspect.launch[kGood]);
    return launch != nullptr &&
           report_.again->typed.kernel_name(launch->kernel) == suspect.kernel[kGood];
  }

  std::unique_ptr<Recording> record(Side side, const std::string& name,
                                    const std::vector<std::string>& options, std::string purpose) {
    const std::string path = children_.fresh_path(name + ".json");
    Child child{std::move(purpose), {"run", "--hash", "--stacks"}};
    child.words.insert(child.words.end(), options.begin(), options.end());
    child.words.insert(child.words.end(), {"-o", path, "--", "sh", "-c", request_.commands[side]});
    const ChildResult result = children_.run(child);
    if (!version_of(path)) {
      throw Error(
          fmt::format("cannot record the {} build: {}", kSideNames[side], result.last_words));
    }
    auto recording = std::make_unique<Recording>(run_file::read_run(path));
    if (recording->run.launches.empty()) {
      throw Error(fmt::format("the {} command launched no kernel, and ended with {}: {}",
                              kSideNames[side], run_file::ending_of(recording->run.end),
                              result.last_words));
    }
    return recording;
  }

  diff::Comparison compare(const Recording& other, std::string purpose) {
    Child diff{std::move(purpose), {"diff", report_.runs[kGood]->run.path, other.run.path}};
    for (const std::string& file : request_.ignore_files) {
      diff.words.insert(diff.words.end(), {"--ignore", file});
    }
    children_.note(diff);
    return diff::compare(report_.runs[kGood]->typed, other.typed, {.rules = &rules_});
  }

  // The second run also captures the suspect. What varies only after `first` cannot be its cause.
  bool agrees_with_itself(const diff::Difference* first) {
    const std::optional<Suspect>& suspect = report_.suspect;
    report_.again =
        suspect ? record(kGood, "again",
                         capture_options(*report_.runs[kGood], {&suspect->launch[kGood], 1}),
                         fmt::format("record the good build again, and capture launch {}",
                                     suspect->launch[kGood]))
                : record(kGood, "again", {}, "record the good build again");
    report_.with_itself = compare(*report_.again, "compare the good build with itself");
    const diff::Difference* varies = first_that_matters(*report_.with_itself);
    if (request_.launch) {
      // The replays settle it, on whatever inputs the launch has had this time.
      if (is_in_second_run(*suspect)) return true;
      throw Error("in a second run of the good build, that launch is of another kernel");
    }
    if (varies == nullptr || position_of(varies) > position_of(first)) return true;
    report_.verdict = Verdict::unknown;
    report_.suspect.reset();
    return false;
  }

  // Throws Error unless the bad build's code alone makes the launch give other results.
  void judge(Both<ReplayAnswer> answers) {
    for (const Side side : kSides) report_.outcomes[side] = answers[side].outcomes;
    if (answers[kGood].outcomes > 1) {
      report_.verdict = Verdict::unknown;
      throw Error(
          "the launch's results vary by themselves. `cudatap replay --rtol` with the bad "
          "build's code tells whether that is further off");
    }
    if (answers[kGood].verdict != Verdict::same) {
      throw Error(
          "run alone, the good build's code does not give the results that it gave in the "
          "program. They may depend on timing, or on memory that others write meanwhile");
    }
    if (request_.launch) report_.verdict = answers[kBad].verdict;
    if (answers[kBad].result != answers[kBad].recorded_result) {
      throw Error(
          fmt::format("on the same inputs, the bad build's code ends with {}. `cudatap run "
                      "--crash` and `check` name the line of a fault",
                      types::format_result(answers[kBad].result)));
    }
    for (std::string& note : answers[kBad].notes) {
      if (!note.starts_with("--type")) report_.notes.push_back(std::move(note));
    }
    report_.buffers = std::move(answers[kBad].buffers);
    if (report_.buffers.empty() && report_.verdict != Verdict::same) {
      throw Error(
          "on the good build's inputs, the bad build's code gave the good results. The "
          "difference may depend on timing, or on memory that no argument points to");
    }
  }

  void examine() {
    const Replays replays(*report_.again, *report_.runs[kBad], *report_.suspect);
    report_.has_other_code = replays.has_other_code;
    report_.other_shape = replays.other_shape;
    judge(replays.compare(children_));
    if (report_.buffers.empty()) return;
    ProbedReplays evidence(replays, children_, request_.most_records);
    report_.followed = follow_an_element(evidence, report_.buffers, report_.notes);
    if (evidence.has_cut_a_trace()) {
      report_.notes.push_back(fmt::format("a trace was cut at {}; --max-trace sets that",
                                          count_of(request_.most_records, "instruction")));
    }
    for (const Side side : kSides) {
      report_.has_lines[side] = evidence.code(side).has_lines();
      add_source_texts(side, *replays.kernels[side]);
    }
  }

  void add_source_texts(Side side, const ChosenKernel& kernel) {
    sass::Instruction named;
    for (const divergence::Parting& parting : report_.followed->story.trail) {
      if (const auto& place = parting.builds[side].place) named.source.push_back(place->line);
    }
    const sass::SourceFiles files(kernel.cubin(), kernel.typed().run().file,
                                  {{.instructions = {named}}});
    for (const sass::SourceLine& line : named.source) {
      if (const auto text = files.text_of(line))
        report_.source_texts[{line.file, line.line}] = *text;
    }
  }

  const Request& request_;
  Report& report_;
  const diff::IgnoreRules rules_;
  Children children_;
};

}  // namespace

Report hunt(const Request& request) {
  Report report{.folder = request.folder};
  Hunt(request, report).run();
  return report;
}

}  // namespace cudatap::bisect
