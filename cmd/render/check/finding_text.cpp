#include "cmd/render/check/finding_text.h"

#include <fmt/core.h>

#include "cmd/render/brief.h"
#include "cmd/render/launch_text.h"
#include "cmd/run_file/graphs.h"
#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using check::Verdict;
using findings::Certainty;
using findings::Finding;

// `--json` has the rest.
constexpr size_t kFindingsShown = 20;
constexpr size_t kFindingIndent = 2;

std::string related_in_words(const types::TypedRun& typed, const ShortNames& names,
                             const findings::Related& related) {
  const run_file::Run& run = typed.run();
  std::string text = related.what;
  const auto add = [&text](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (related.launch) {
    const std::string number = fmt::format("launch {}", *related.launch);
    if (text.find(number) == std::string::npos) add(number);
    if (const run_file::Launch* launch = run.find_launch(*related.launch)) {
      add(names.of(typed.kernel_name(launch->kernel)));
    }
  }
  const std::string caller = run_file::called_from(run, site_of(run, related.launch, related.site));
  if (!caller.empty()) add("called from " + caller);
  return text;
}

// An unknown verdict has told the first.
std::span<const std::string> unchecked_after_verdict(const check::Result& result) {
  return std::span(result.unchecked).subspan(result.verdict == Verdict::unknown ? 1 : 0);
}

}  // namespace

run::Id site_of(const run_file::Run& run, std::optional<uint64_t> launch, run::Id own) {
  const run_file::Launch* found = check::launch_of(run, launch);
  return found != nullptr && found->site != run_file::kNoId ? found->site : own;
}

std::string verdict_in_words(const run_file::Run& run, const check::Result& result) {
  const std::string launches = count_of(run.launches.size(), "launch", "launches");
  if (result.verdict == Verdict::unknown) return "cannot tell: " + result.unchecked.front();
  if (result.verdict == Verdict::clean) return "clean: " + launches;
  if (result.findings.empty()) return "no finding in what could be checked of " + launches;
  const size_t certain = result.count(Certainty::certain);
  const size_t suspicions = result.count(Certainty::suspicion);
  return fmt::format("{}{} in {}",
                     certain == 0 ? "no certain finding" : count_of(certain, "certain finding"),
                     suspicions == 0 ? "" : " and " + count_of(suspicions, "suspicion"), launches);
}

Ink verdict_ink(Verdict verdict) {
  if (verdict == Verdict::clean) return Ink::green;
  return verdict == Verdict::faulty ? Ink::bold : Ink::yellow;
}

std::string place_in_words(const types::TypedRun& typed, const ShortNames& names,
                           const Finding& finding) {
  const run_file::Run& run = typed.run();
  const run_file::Launch* launch = check::launch_of(run, finding.launch);
  std::string text;
  const auto add = [&text](const std::string& part) { text += (text.empty() ? "" : ", ") + part; };
  if (finding.launch) {
    add(fmt::format("launch {} of {}", *finding.launch, grouped(run.launches_seen())));
  }
  if (const run::Id kernel = check::kernel_of(run, finding); kernel != run_file::kNoId) {
    add(names.of(typed.kernel_name(kernel)));
  }
  if (launch != nullptr && launch->node != run_file::kNoId) {
    const run_file::Graphs::Node& node = run.graphs->nodes[launch->node];
    add(fmt::format("node {} of graph {}", node.index, node.graph));
  }
  const std::string caller = run_file::called_from(run, site_of(run, finding.launch, finding.site));
  if (!caller.empty()) add("called from " + caller);
  if (launch != nullptr && run.processes.size() > 1) {
    add(process_in_words(run.processes[run.process_of(*launch)]));
  }
  return text;
}

void add_finding(const types::TypedRun& typed, const ShortNames& names, const Finding& finding,
                 Page& page) {
  const bool is_certain = finding.certainty == Certainty::certain;
  const std::string place = place_in_words(typed, names, finding);
  page.line(fmt::format("{} ({}){}{}", finding.kind, is_certain ? "certain" : "suspicion",
                        place.empty() ? "" : ": ", place),
            is_certain ? Ink::red : Ink::yellow);
  page.row({{finding.summary, Ink::bold}}, {}, kFindingIndent);
  std::vector<Row> rows;
  const auto add = [&rows](const std::string& label, std::string text) {
    rows.push_back({{label, Ink::faint}, {std::move(text)}});
  };
  if (finding.source)
    add("source", fmt::format("{}:{}", finding.source->file, finding.source->line));
  for (const findings::Evidence& evidence : finding.evidence) add(evidence.label, evidence.text);
  for (const findings::Related& related : finding.related) {
    add(related.role, related_in_words(typed, names, related));
  }
  if (finding.repeats > 0) add("repeats", count_of(finding.repeats, "more time"));
  if (!finding.next_step.empty()) add("next step", finding.next_step);
  page.table(rows, kFindingIndent);
  const run_file::Launch* launch = check::launch_of(typed.run(), finding.launch);
  if (!finding.shows_launch || launch == nullptr) return;
  Page values;
  values.line();
  add_brief_values(typed, *launch, values);
  page.append(values, kFindingIndent);
}

void add_findings(const types::TypedRun& typed, const ShortNames& names,
                  const check::Result& result, Page& page) {
  const size_t shown = std::min(result.findings.size(), kFindingsShown);
  for (size_t i = 0; i < shown; ++i) {
    page.line();
    add_finding(typed, names, result.findings[i], page);
  }
  const size_t hidden = result.findings.size() - shown;
  if (shown > 0 && (hidden > 0 || !unchecked_after_verdict(result).empty())) page.line();
  if (hidden > 0) page.line(count_of(hidden, "more finding") + "; --json lists all");
  add_unchecked(result, page);
}

void add_unchecked(const check::Result& result, Page& page) {
  for (const std::string& message : unchecked_after_verdict(result)) {
    page.line("not checked: " + message, Ink::yellow);
  }
}

}  // namespace cudatap::render
