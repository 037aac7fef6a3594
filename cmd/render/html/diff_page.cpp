#include "cmd/render/html/diff_page.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <array>

#include "cmd/diff/code_comparison.h"
#include "cmd/diff/compare.h"
#include "cmd/diff/step_observer.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/html/columns.h"
#include "cmd/render/html/document.h"
#include "cmd/render/html/run_index.h"
#include "cmd/render/job_text.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"

namespace cudatap::render::html {
namespace {

using run_file::Launch;
using BothRuns = std::array<ShownRun, 2>;

// The rows of the table: each step, and then the launches that were not compared.
class PairRows final : public diff::StepObserver {
 public:
  PairRows(const BothRuns& runs, Store& store, bool code_counts)
      : runs_(runs),
        store_(store),
        code_counts_(code_counts),
        text_(runs[0].typed, runs[1].typed) {}

  void observe(const diff::StepResult& step) override {
    Pair pair{{step.a, step.b}};
    if (step.difference) {
      pair.result = {step.a == nullptr   ? "only in B"
                     : step.b == nullptr ? "only in A"
                                         : "differs",
                     Ink::red};
      pair.changes =
          store_.add_text([&](Page& page) { text_.add_changes(*step.difference, SIZE_MAX, page); });
      pair.remark = first_change(*step.difference);
    } else if (code_counts_ && has_other_code(step)) {
      pair.result = {"differs", Ink::red};
      pair.remark = "its code changed";
    } else if (step.is_inherited) {
      pair.result = {"inherits", Ink::yellow};
      pair.remark = "a difference, through the contents of buffers";
    } else if (step.a == nullptr || step.b == nullptr) {
      pair.result = {"ignored", Ink::faint};
      pair.remark = "it has no counterpart, which was let pass";
    } else {
      pair.result = {"agrees"};
      if (has_other_code(step)) {
        pair.remark =
            step.has_ignored ? "but for its code, and what was ignored" : "but for its code";
      } else if (step.has_ignored) {
        pair.remark = "but for what was ignored";
      }
    }
    pairs_.push_back(std::move(pair));
  }

  void finish(const diff::Comparison& comparison) {
    for (Pair& pair : pairs_) {
      if (pair.result.ink != Ink::plain || comparison.unseen.empty()) continue;
      pair.remark += pair.remark.empty() ? "as far as was seen" : ", and as far as was seen";
    }
    add_uncompared(0);
    add_uncompared(1);
  }

  void write(nlohmann::json& index) const {
    Columns columns({{"A"}, {"B"}, {"kernel"}, {"result"}, {"change"}});
    std::array<std::vector<int64_t>, 2> positions;
    std::vector<Ink> marks;
    std::vector<int64_t> changes;
    for (const Pair& pair : pairs_) {
      Row cells;
      for (size_t side = 0; side < 2; ++side) {
        const Launch* launch = pair.launches[side];
        positions[side].push_back(launch != nullptr ? runs_[side].position_of(launch->n) : -1);
        cells.push_back({launch != nullptr ? std::to_string(launch->n) : "-"});
      }
      const size_t named = pair.launches[0] != nullptr ? 0 : 1;
      cells.push_back(
          {text_.names().of(runs_[named].typed.kernel_name(pair.launches[named]->kernel))});
      cells.push_back(pair.result);
      cells.push_back({pair.remark});
      columns.add(cells);
      marks.push_back(pair.result.ink);
      changes.push_back(pair.changes);
    }
    const auto first = std::ranges::find(marks, Ink::red);
    index["open"] = first == marks.end() ? -1 : first - marks.begin();
    index["marks"] = marks;
    index["pairs"] = {{"columns", columns.json()}, {"positions", positions}, {"changes", changes}};
  }

 private:
  struct Pair {
    std::array<const Launch*, 2> launches{};
    Cell result;
    std::string remark;
    // A sheet.
    int64_t changes = -1;
  };

  bool has_other_code(const diff::StepResult& step) const {
    return step.a != nullptr && step.b != nullptr &&
           diff::relation_of_code(runs_[0].typed.run(), step.a->kernel, runs_[1].typed.run(),
                                  step.b->kernel) == diff::CodeRelation::other;
  }

  std::string first_change(const diff::Difference& difference) const {
    if (!difference.a || !difference.b || difference.changes.empty()) return "";
    std::string text;
    for (const Cell& cell : text_.row_of(difference, difference.changes.front())) {
      if (!cell.text.empty() && cell.ink != Ink::faint)
        text += (text.empty() ? "" : " ") + cell.text;
    }
    const uint64_t more = difference.changes.size() - 1 + difference.more_changes;
    return more == 0 ? text : fmt::format("{}, and {} more", text, grouped(more));
  }

  void add_uncompared(size_t side) {
    const ShownRun& shown = runs_[side];
    std::vector<bool> is_compared(shown.typed.run().launches.size());
    const Launch* const first = shown.typed.run().launches.data();
    for (const Pair& pair : pairs_) {
      if (pair.launches[side] != nullptr) is_compared[pair.launches[side] - first] = true;
    }
    for (const Launch* launch : shown.launches) {
      if (is_compared[launch - first]) continue;
      pairs_.push_back({.result = {"not compared", Ink::faint}});
      pairs_.back().launches[side] = launch;
    }
  }

  const BothRuns& runs_;
  Store& store_;
  bool code_counts_;
  DifferenceText text_;
  std::vector<Pair> pairs_;
};

ShownRun shown_side(const DiffSide& side) {
  const run_file::Run& run = side.typed.run();
  const diff::Options choice{.rank = side.rank};
  std::vector<bool> is_taken;
  is_taken.reserve(run.processes.size());
  for (const run::Process& process : run.processes) is_taken.push_back(choice.takes(process));
  ShownRun shown{side.typed, {}, side.has_sass ? SassFor::notable : SassFor::none};
  for (const Launch& launch : run.launches) {
    if (is_taken[run.process_of(launch)]) shown.launches.push_back(&launch);
  }
  return shown;
}

// The first of each group, and of each kernel whose code changed.
void mark_notable(const diff::Comparison& comparison, BothRuns& runs) {
  for (const diff::Difference& difference : comparison.differences) {
    if (difference.a) runs[0].notable.insert(*difference.a);
    if (difference.b) runs[1].notable.insert(*difference.b);
  }
  for (ShownRun& shown : runs) {
    std::set<std::string_view> changed;
    for (const diff::CodeChange& change : comparison.code_changes) changed.insert(change.kernel);
    for (const Launch* launch : shown.launches) {
      if (changed.erase(shown.typed.kernel_name(launch->kernel)) > 0)
        shown.notable.insert(launch->n);
    }
  }
}

nlohmann::json outcome_index(const Outcome& outcome) {
  static constexpr Ink kInks[] = {Ink::green, Ink::red, Ink::yellow};
  const Cell verdict{outcome.text.substr(0, outcome.text.find('\n')),
                     kInks[static_cast<size_t>(outcome.kind)]};
  return {{"title", printable(outcome.subject)},
          {"verdict", inked(verdict)},
          {"runs", nlohmann::json::array()}};
}

}  // namespace

std::string diff_page(const Outcome& outcome, const DiffSide& a, const DiffSide& b,
                      diff::Options options, const jobs::JobComparison* job) {
  BothRuns runs = {shown_side(a), shown_side(b)};
  if (std::max(runs[0].launches.size(), runs[1].launches.size()) > kMostLaunches) {
    Outcome alone = outcome;
    alone.text +=
        fmt::format("\nthe launches are left out, since a page holds at most {} of a run\n",
                    grouped(kMostLaunches));
    return outcome_page(alone);
  }
  Store store;
  PairRows rows(runs, store, options.strict);
  options.observer = &rows;
  const diff::Comparison comparison =
      a.rank && b.rank ? diff::compare_ranks(a.typed, *a.rank, b.typed, *b.rank, options)
                       : diff::compare(a.typed, b.typed, options);
  rows.finish(comparison);
  mark_notable(comparison, runs);

  nlohmann::json index = outcome_index(outcome);
  rows.write(index);
  index["overview"] = store.add_text([&](Page& page) {
    if (job != nullptr) add_job_overview(*job, page);
    add_comparison(comparison, a.typed, b.typed, page);
  });
  for (const ShownRun& shown : runs) index["runs"].push_back(run_index(shown, store));
  for (const size_t side : {0, 1}) {
    const std::optional<std::string>& rank = side == 0 ? a.rank : b.rank;
    if (rank && !rank->empty()) index["runs"][side]["rank"] = printable(*rank);
  }
  return document(store, store.add(index.dump()));
}

std::string outcome_page(const Outcome& outcome) {
  Store store;
  nlohmann::json index = outcome_index(outcome);
  index["overview"] = store.add_text([&](Page& page) { page.lines(outcome.text); });
  return document(store, store.add(index.dump()));
}

}  // namespace cudatap::render::html
