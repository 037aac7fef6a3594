#include "cmd/check/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/check/call_rules.h"
#include "cmd/check/pointer_rules.h"
#include "cmd/check/suppression.h"
#include "cmd/diff/blind_spots.h"
#include "cmd/faults/rules.h"
#include "cmd/nans/rules.h"
#include "cmd/ordering/rules.h"
#include "cmd/wording/counts.h"

namespace cudatap::check {
namespace {

using findings::Certainty;
using findings::Finding;

bool is_incomplete(const run_file::Run& run) {
  return !run.end.gaps.empty() || run.launches.empty() ||
         (run.end.verify && run.end.verify->missing > 0);
}

std::vector<std::string> unseen_in(const run_file::Run& run) {
  std::vector<std::string> unseen = diff::blind_spots(run);
  const std::string filter = run_file::filter_of(run.header.options);
  if (!filter.empty() && run.launches_seen() > run.launches.size()) {
    unseen.push_back(fmt::format(
        "{} that {} left out",
        count_of(run.launches_seen() - run.launches.size(), "launch", "launches"), filter));
  }
  if (std::ranges::any_of(run.kernels, &run::Kernel::launches_kernels)) {
    unseen.emplace_back("the kernels that were launched from the device, which are not recorded");
  }
  return unseen;
}

Verdict verdict_of(const run_file::Run& run, const Result& result) {
  if (result.is_strict ? !result.findings.empty() : result.count(Certainty::certain) > 0) {
    return Verdict::faulty;
  }
  if (is_incomplete(run)) return Verdict::unknown;
  if (!result.findings.empty()) return Verdict::suspicious;
  return result.unchecked.empty() ? Verdict::clean : Verdict::partly_checked;
}

}  // namespace

size_t Result::count(Certainty certainty) const {
  return std::ranges::count(findings, certainty, &Finding::certainty);
}

const run_file::Launch* launch_of(const run_file::Run& run, std::optional<uint64_t> number) {
  return number ? run.find_launch(*number) : nullptr;
}

run::Id kernel_of(const run_file::Run& run, const Finding& finding) {
  const run_file::Launch* launch = launch_of(run, finding.launch);
  return launch != nullptr ? launch->kernel : finding.kernel;
}

Result check(const types::TypedRun& typed, const Options& options) {
  const findings::Subject subject{typed, typed.run()};
  findings::Findings found{.unchecked = unseen_in(subject.run)};
  // Findings that are equally certain stay in this order.
  const faults::Endings endings = faults::find(subject, found);
  find_bad_pointers(subject, endings, found);
  nans::find(subject, found);
  ordering::find(subject, found);
  find_failed_calls(subject, found);

  Result result{.findings = std::move(found.all),
                .unchecked = std::move(found.unchecked),
                .is_strict = options.strict};
  if (options.rules != nullptr)
    result.suppressed = suppress(typed, *options.rules, result.findings);
  std::ranges::stable_sort(result.findings, {}, &Finding::certainty);
  result.verdict = verdict_of(subject.run, result);
  return result;
}

}  // namespace cudatap::check
