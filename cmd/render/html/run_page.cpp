#include "cmd/render/html/run_page.h"

#include <nlohmann/json.hpp>

#include <numeric>

#include "cmd/render/check/finding_text.h"
#include "cmd/render/html/document.h"
#include "cmd/render/html/run_index.h"
#include "cmd/wording/counts.h"

namespace cudatap::render::html {
namespace {

Ink finding_ink(const findings::Finding& finding) {
  return finding.certainty == findings::Certainty::certain ? Ink::red : Ink::yellow;
}

Piece add_check_overview(const run_file::Run& run, const check::Result& result, Store& store) {
  return store.add_text([&](Page& page) {
    page.line(verdict_in_words(run, result), verdict_ink(result.verdict));
    add_unchecked(result, page);
    if (const uint64_t count = std::reduce(result.suppressed.begin(), result.suppressed.end())) {
      page.line("suppressed: " + count_of(count, "finding") + " by the ignore file");
    }
  });
}

}  // namespace

std::string run_page(ShownRun shown, const check::Result& result, std::optional<uint64_t> first) {
  const run_file::Run& run = shown.typed.run();
  const ShortNames names({&shown.typed});
  Store store;
  nlohmann::json findings = nlohmann::json::array();
  std::vector<Ink> marks(shown.launches.size());
  int64_t open = first ? shown.position_of(*first) : -1;
  if (first) shown.notable.insert(*first);
  for (const findings::Finding& finding : result.findings) {
    const int64_t row = finding.launch ? shown.position_of(*finding.launch) : -1;
    const Piece sheet =
        store.add_text([&](Page& page) { add_finding(shown.typed, names, finding, page); });
    findings.push_back(
        {{"sheet", sheet},
         {"row", row},
         {"brief", inked({finding.kind + ": " + finding.summary, finding_ink(finding)})}});
    if (row < 0) continue;
    shown.notable.insert(shown.launches[row]->n);
    if (marks[row] == Ink::plain) marks[row] = finding_ink(finding);
    if (open < 0) open = row;
  }

  const Ink ink = result.verdict == check::Verdict::faulty ? Ink::red : verdict_ink(result.verdict);
  nlohmann::json index = {{"title", run.path},
                          {"verdict", inked({verdict_in_words(run, result), ink})},
                          {"overview", add_check_overview(run, result, store)},
                          {"findings", std::move(findings)},
                          {"marks", marks},
                          {"open", open}};
  index["runs"].push_back(run_index(shown, store));
  return document(store, store.add(index.dump()));
}

}  // namespace cudatap::render::html
