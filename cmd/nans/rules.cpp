#include "cmd/nans/rules.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "cmd/nans/telling.h"
#include "cmd/nans/writers.h"
#include "cmd/run_file/nans.h"
#include "cmd/wording/counts.h"

namespace cudatap::nans {
namespace {

// Each search may go through the whole run.
constexpr size_t kMostSearchesForWriters = 16;

void add_findings(const findings::Subject& subject, findings::Findings& found) {
  using Key = std::tuple<std::string_view, findings::Certainty, std::optional<uint32_t>,
                         std::optional<uint32_t>>;
  std::map<Key, size_t> told;
  size_t searches = 0;
  for (const Beginning& beginning : beginnings_in(subject.run)) {
    findings::Finding finding = finding_of(subject, beginning);
    const run::NanSighting* origin =
        beginning.nan->origins.empty() ? nullptr : &beginning.nan->origins.front();
    const bool is_own = origin != nullptr && !comes_from_memory(origin->role);
    const auto [known, is_new] =
        told.try_emplace({subject.run.kernels[beginning.launch->kernel].name, finding.certainty,
                          is_own ? std::optional(origin->offset) : std::nullopt, finding.argument},
                         found.all.size());
    if (!is_new) {
      found.all[known->second].repeats += 1 + finding.repeats;
      continue;
    }
    if (origin != nullptr && origin->address && ++searches <= kMostSearchesForWriters) {
      if (const std::optional<run_file::Pointer>& input = beginning.origins.front()) {
        finding.related = writers_before(subject, beginning, input->allocation, *origin->address);
      }
    }
    found.all.push_back(std::move(finding));
  }
}

void add_gaps(const findings::Subject& subject, const run::NanCoverage& coverage,
              std::vector<std::string>& unchecked) {
  struct Cause {
    uint64_t instructions = 0;
    std::set<std::string_view> kernels;
  };
  std::map<std::pair<bool, std::string_view>, Cause> causes;
  for (const run::NanGap& gap : coverage.gaps) {
    if (gap.kernel.empty()) {
      unchecked.push_back("some NaNs: " + gap.why);
      continue;
    }
    Cause& cause = causes[{gap.instructions != 0, gap.why}];
    cause.instructions += gap.instructions;
    cause.kernels.insert(gap.kernel);
  }
  std::map<std::string_view, std::string_view> names;
  for (run::Id id = 0; id < subject.run.kernels.size(); ++id) {
    names[subject.run.kernels[id].name] = subject.typed.kernel_name(id);
  }
  for (const auto& [key, cause] : causes) {
    constexpr size_t kLongestName = 80;
    const std::string_view first = *cause.kernels.begin();
    const std::string_view name = names.try_emplace(first, first).first->second;
    unchecked.push_back(fmt::format(
        "NaNs {}{}{}{}: {}",
        key.first ? "at " + count_of(cause.instructions, "instruction") + " of " : "in ",
        name.substr(0, kLongestName), name.size() > kLongestName ? "..." : "",
        cause.kernels.size() > 1 ? " and " + count_of(cause.kernels.size() - 1, "more kernel") : "",
        key.second));
  }
}

}  // namespace

void find(const findings::Subject& subject, findings::Findings& found) {
  const run_file::Nans* nans = subject.run.nans.get();
  if (nans == nullptr && !subject.run.header.options.nan) return;
  if (nans == nullptr || !nans->coverage || !nans->coverage->is_final) {
    found.unchecked.emplace_back("later NaNs: what --nan saw was not written to its end");
  }
  if (nans == nullptr) return;
  add_findings(subject, found);
  for (const run::Nan& nan : nans->all) {
    if (subject.run.find_launch(nan.launch) != nullptr) continue;
    found.unchecked.push_back(
        fmt::format("the NaN of launch {}, since the run lacks that launch", nan.launch));
    break;
  }
  if (nans->coverage) add_gaps(subject, *nans->coverage, found.unchecked);
}

}  // namespace cudatap::nans
