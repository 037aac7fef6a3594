#include "cmd/render/check/reports.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "cmd/render/check/finding_json.h"
#include "cmd/render/check/finding_text.h"
#include "cmd/render/check/sarif.h"
#include "cmd/render/json_text.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

const char* verdict_name(check::Verdict verdict) {
  static constexpr const char* kNames[] = {"clean", "partly_checked", "suspicious", "unknown",
                                           "faulty"};
  return kNames[static_cast<size_t>(verdict)];
}

}  // namespace

struct CheckReports::State {
  const diff::IgnoreRules& rules;
  bool several;
  bool colour;
  check::Verdict verdict = check::Verdict::clean;
  std::string text;
  // Without colour.
  std::string plain_text;
  // One for each finding.
  std::vector<Outcome> cases;
  nlohmann::ordered_json runs = nlohmann::ordered_json::array();
  nlohmann::ordered_json findings = nlohmann::ordered_json::array();
  std::vector<std::string> unchecked;
  std::vector<uint64_t> suppressed = std::vector<uint64_t>(rules.all().size());
  bool lacks_stacks = false;
  SarifLog sarif;

  template <class Write>
  void add_text(const Write& write) {
    for (const auto& [target, inked] : {std::pair(&text, colour), std::pair(&plain_text, false)}) {
      Page page(inked);
      if (!target->empty()) page.line();
      write(page);
      *target += page.take();
    }
  }

  void add_run(const std::string& name, check::Verdict its_verdict, size_t launches) {
    verdict = std::max(verdict, its_verdict);
    nlohmann::ordered_json& run = runs.emplace_back();
    run["path"] = name;
    run["verdict"] = verdict_name(its_verdict);
    run["launches"] = launches;
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> lines;
    for (size_t i = 0; i < suppressed.size(); ++i) {
      const diff::IgnoreRule& rule = rules.all()[i];
      if (suppressed[i] > 0) {
        lines.push_back(fmt::format("suppressed: {} by {}: {}", count_of(suppressed[i], "finding"),
                                    rule.source, rule.text));
      } else if (rule.topic == diff::Topic::finding) {
        lines.push_back(fmt::format("{} names no finding: {}", rule.source, rule.text));
      }
    }
    if (lacks_stacks) lines.emplace_back("record with --stacks to see where each call was made");
    return lines;
  }

  std::string closing_text() const {
    Page page(false);
    const std::vector<std::string> lines = notes();
    if (!lines.empty() && (several || !findings.empty())) page.line();
    for (const std::string& line : lines) page.line(line);
    return page.take();
  }
};

CheckReports::CheckReports(const diff::IgnoreRules& rules, bool several, bool colour)
    : state_(new State{rules, several, colour}) {}

CheckReports::~CheckReports() = default;

void CheckReports::add(const types::TypedRun& typed, const check::Result& result) {
  State& state = *state_;
  const run_file::Run& run = typed.run();
  const ShortNames names({&typed});
  const std::string prefix = state.several ? run.path + ": " : "";
  state.add_run(run.path, result.verdict, run.launches.size());
  state.add_text([&](Page& page) {
    page.line(prefix + verdict_in_words(run, result), verdict_ink(result.verdict));
    add_findings(typed, names, result, page);
  });

  for (const findings::Finding& finding : result.findings) {
    state.findings.push_back(finding_json(typed, finding));
    state.sarif.add(typed, names, finding);
    Page page(false);
    add_finding(typed, names, finding, page);
    const bool fails = result.is_strict || finding.certainty == findings::Certainty::certain;
    state.cases.push_back(
        {.kind = fails ? Outcome::Kind::failed : Outcome::Kind::passed,
         .subject = fmt::format("{}{}, {}: {}", prefix, finding.kind,
                                place_in_words(typed, names, finding), finding.summary),
         .text = page.take()});
  }
  for (size_t i = 0; i < result.unchecked.size(); ++i) {
    const std::string& message = result.unchecked[i];
    state.unchecked.push_back(message.starts_with(run.path) ? message : prefix + message);
    state.sarif.notify(state.unchecked.back(), i == 0 && result.verdict == check::Verdict::unknown);
  }
  for (size_t i = 0; i < result.suppressed.size(); ++i) state.suppressed[i] += result.suppressed[i];
  if (!result.findings.empty() && !run.header.options.stacks) state.lacks_stacks = true;
}

void CheckReports::add_trouble(const std::string& name, const std::string& message) {
  state_->add_run(name, check::Verdict::unknown, 0);
  state_->add_text([&](Page& page) { page.line("cannot tell: " + message, Ink::yellow); });
  state_->unchecked.push_back(message);
  state_->sarif.notify(message, true);
}

check::Verdict CheckReports::verdict() const {
  return state_->verdict;
}

std::string CheckReports::text() const {
  return state_->text + state_->closing_text();
}

std::string CheckReports::json() const {
  const State& state = *state_;
  nlohmann::ordered_json json;
  json["verdict"] = verdict_name(state.verdict);
  json["runs"] = state.runs;
  json["findings"] = state.findings;
  json["unchecked"] = state.unchecked;
  json["suppressed"] = std::reduce(state.suppressed.begin(), state.suppressed.end());
  json["notes"] = state.notes();
  return json_text(json);
}

std::string CheckReports::sarif() const {
  return state_->sarif.text();
}

Outcome CheckReports::outcome(const std::string& subject) const {
  const check::Verdict verdict = state_->verdict;
  return {.kind = verdict == check::Verdict::faulty    ? Outcome::Kind::failed
                  : verdict == check::Verdict::unknown ? Outcome::Kind::trouble
                                                       : Outcome::Kind::passed,
          .command = "cudatap check",
          .subject = subject,
          .text = state_->plain_text + state_->closing_text(),
          .parts = state_->cases};
}

}  // namespace cudatap::render
