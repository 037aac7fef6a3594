// Runs every rule on a run.
#pragma once

#include "cmd/diff/ignore_rules.h"
#include "cmd/findings/finding.h"

namespace cudatap::check {

// From the best to the worst, so that the verdict of several runs is the greatest.
enum class Verdict : uint8_t {
  clean,
  // No finding, but some of the run was not checked.
  partly_checked,
  suspicious,
  // The run is incomplete, and what it has gives no cause to fail it.
  unknown,
  faulty,
};

struct Options {
  // A suspicion makes the run faulty.
  bool strict = false;
  const diff::IgnoreRules* rules = nullptr;
};

struct Result {
  Verdict verdict = Verdict::unknown;
  // The certain ones first, and among those the most telling.
  std::vector<findings::Finding> findings;
  // With an unknown verdict, the first is the cause.
  std::vector<std::string> unchecked;
  // By rule of the ignore files: how many findings it was the first to name.
  std::vector<uint64_t> suppressed;
  bool is_strict = false;

  size_t count(findings::Certainty certainty) const;
};

// The run has its timeline.
Result check(const types::TypedRun& typed, const Options& options = {});

// That of the finding's launch, or of the launch without a number that it is about, or kNoId.
run::Id kernel_of(const run_file::Run& run, const findings::Finding& finding);

// Null where there is no number, or a filter has left the launch out.
const run_file::Launch* launch_of(const run_file::Run& run, std::optional<uint64_t> number);

}  // namespace cudatap::check
