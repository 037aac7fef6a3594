#include "cmd/render/diff_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/render/brief.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using diff::ChangeKind;
using diff::Difference;

// About two screens at the worst. `--json` has the rest.
constexpr size_t kGroupsShown = 10;
constexpr size_t kChangesOfFirst = 16;
constexpr size_t kChangesOfOthers = 4;
constexpr size_t kCodeChangesShown = 5;
constexpr size_t kRowIndent = 2;

std::string launches(uint64_t count) {
  return count_of(count, "launch", "launches");
}

// Of an argument with no name and no type, only the offset is known.
bool is_in_label(const diff::Change& change) {
  return change.argument && change.path.starts_with('+');
}

std::string label_of(const diff::Change& change) {
  if (change.kind == ChangeKind::constant) return "constant";
  if (!change.argument || change.kind != ChangeKind::argument) return change.name;
  return fmt::format("argument {}{}", *change.argument, is_in_label(change) ? change.path : "");
}

const char* origin_in_words(diff::Origin origin) {
  switch (origin) {
    case diff::Origin::arguments:
      return "other arguments";
    case diff::Origin::inputs:
      return "same arguments, other inputs";
    case diff::Origin::code:
      return "same inputs, other code";
    case diff::Origin::nondeterminism:
      break;
  }
  return "same arguments, inputs and code, but other output: nondeterminism";
}

class Report {
 public:
  Report(const diff::Comparison& comparison, const types::TypedRun& a, const types::TypedRun& b,
         Page& page)
      : comparison_(comparison),
        groups_(comparison.differences),
        a_(a),
        b_(b),
        text_(a, b),
        page_(page) {
    if (!groups_.empty() && groups_.back().changes.front().kind == ChangeKind::exit) {
      ending_ = &groups_.back().changes.front();
      groups_ = groups_.first(groups_.size() - 1);
    }
  }

  void add() {
    std::span<const std::string> unseen = comparison_.unseen;
    if (comparison_.verdict == diff::Verdict::unknown) {
      page_.line("cannot tell: " + unseen.front(), Ink::yellow);
      unseen = unseen.subspan(1);
    } else if (comparison_.verdict == diff::Verdict::same) {
      page_.line("same: " + launches(comparison_.totals.same) + pointers(), Ink::green);
    } else if (comparison_.differences.empty()) {
      page_.line("different: the code changed, and --strict counts that", Ink::bold);
    }
    if (!groups_.empty()) add_group(groups_.front(), "first difference: ", kChangesOfFirst);
    if (ending_ != nullptr) add_ending();
    add_other_groups();
    add_inherited();
    if (comparison_.verdict != diff::Verdict::same) add_totals();
    add_code_changes();
    for (const std::string& message : unseen) page_.line("not seen: " + message, Ink::yellow);
    for (const std::string& note : comparison_.notes) page_.line(note);
  }

 private:
  std::string pointers() const {
    const uint64_t count = comparison_.totals.pointers_matched;
    if (count == 0) return "";
    return fmt::format("; {} matched as allocation + offset", count_of(count, "pointer"));
  }

  void add_group(const Difference& group, const std::string& prefix, size_t most_changes) {
    page_.line(prefix + text_.heading(group), Ink::bold);
    text_.add_changes(group, most_changes, page_);
    if (group.count > 1) {
      page_.line(count_of(group.count - 1, "later launch differs", "later launches differ") +
                 " in the same way");
    }
  }

  void add_ending() {
    if (!groups_.empty()) page_.line();
    page_.line(
        groups_.empty() ? "different: how the program ended" : "the program ended differently",
        Ink::bold);
    page_.table({text_.row_of({}, *ending_)}, kRowIndent);
  }

  void add_other_groups() {
    uint64_t hidden = comparison_.totals.ungrouped;
    for (size_t i = 1; i < groups_.size(); ++i) {
      if (i < kGroupsShown) {
        page_.line();
        add_group(groups_[i], "", kChangesOfOthers);
      } else {
        hidden += groups_[i].count;
      }
    }
    if (hidden == 0) return;
    page_.line();
    page_.line(count_of(hidden, "more launch differs", "more launches differ") +
               " in other ways; --json lists more");
  }

  void add_inherited() {
    const uint64_t count = comparison_.totals.inherited;
    if (count == 0) return;
    page_.line();
    page_.line(count_of(count, "later launch only inherits", "later launches only inherit") +
               " a difference, through the contents of buffers");
  }

  void add_totals() {
    const diff::Totals& totals = comparison_.totals;
    if (totals.compared == 0 && groups_.empty()) return;
    if (!comparison_.differences.empty()) page_.line();
    page_.line(fmt::format("A is {} ({}), B is {} ({})", a_.run().path, launches(totals.launches_a),
                           b_.run().path, launches(totals.launches_b)));
    page_.line(fmt::format("{} of {} compared agree{}", grouped(totals.same),
                           launches(totals.compared), pointers()));
  }

  void add_code_changes() {
    const std::vector<diff::CodeChange>& changes = comparison_.code_changes;
    if (changes.empty()) return;
    page_.line(
        fmt::format(
            "code changed in {}{}", count_of(changes.size(), "kernel"),
            comparison_.verdict == diff::Verdict::same ? " (a difference only with --strict)" : ""),
        Ink::yellow);
    constexpr size_t kDigits = 12;
    std::vector<Row> rows;
    for (size_t i = 0; i < std::min(changes.size(), kCodeChangesShown); ++i) {
      const diff::CodeChange& change = changes[i];
      rows.push_back({{text_.names().of(change.kernel)},
                      {change.a.substr(0, kDigits)},
                      {"->"},
                      {change.b.substr(0, kDigits)},
                      {launches(change.launches)}});
    }
    if (changes.size() > rows.size()) {
      rows.push_back({{fmt::format("and {} more", grouped(changes.size() - rows.size()))}});
    }
    page_.table(rows, kRowIndent);
  }

  const diff::Comparison& comparison_;
  // The differences in launches, and that in the ending, if any.
  std::span<const Difference> groups_;
  const diff::Change* ending_ = nullptr;
  const types::TypedRun& a_;
  const types::TypedRun& b_;
  DifferenceText text_;
  Page& page_;
};

}  // namespace

std::string DifferenceText::heading(const Difference& group) const {
  const run_file::Run& run = (group.a ? a_ : b_).run();
  const uint64_t n = group.a ? *group.a : *group.b;
  std::string text = fmt::format("launch {} of {}", n, grouped(run.launches_seen()));
  if (!group.a || !group.b) {
    text += group.a ? " in A" : " in B";
  } else if (group.a != group.b) {
    text += fmt::format(" (launch {} in B)", *group.b);
  }
  text += ", " + names_.of(group.kernel);
  if (!group.called_from.empty()) text += ", called from " + group.called_from;
  if (run.processes.size() > 1) {
    text += ", " + process_in_words(run.processes[run.process_of(*run.find_launch(n))]);
  }
  return text;
}

Row DifferenceText::row_of(const Difference& group, const diff::Change& change) const {
  if (change.kind == ChangeKind::extra || change.kind == ChangeKind::missing) {
    const types::TypedRun& typed = group.a ? a_ : b_;
    const run_file::Launch& launch = *typed.run().find_launch(group.a ? *group.a : *group.b);
    return {{group.a ? "missing from B" : "extra in B", group.a ? Ink::red : Ink::green},
            {fmt::format("stream {}, grid {}, block {}, arguments ({})", launch.stream,
                         types::format_dimensions(launch.grid),
                         types::format_dimensions(launch.block), brief_arguments(typed, launch))}};
  }
  const auto shown = [&](const std::optional<std::string>& value) {
    if (!value) return std::string("absent");
    return change.kind == ChangeKind::kernel ? names_.of(*value) : *value;
  };
  return {{label_of(change)},
          {is_in_label(change) ? "" : change.path},
          {change.operand, Ink::faint},
          {shown(change.a), Ink::red},
          {"->"},
          {shown(change.b), Ink::green},
          {change.note}};
}

void DifferenceText::add_changes(const Difference& group, size_t most, Page& page) const {
  if (group.origin) page.line(std::string(kRowIndent, ' ') + origin_in_words(*group.origin));
  std::vector<Row> rows;
  for (size_t i = 0; i < std::min(group.changes.size(), most); ++i) {
    rows.push_back(row_of(group, group.changes[i]));
  }
  const uint64_t more = group.changes.size() - rows.size() + group.more_changes;
  if (more > 0) rows.push_back({{"and " + count_of(more, "more change")}});
  page.table(std::move(rows), kRowIndent);
}

void add_comparison(const diff::Comparison& comparison, const types::TypedRun& a,
                    const types::TypedRun& b, Page& page) {
  Report(comparison, a, b, page).add();
}

}  // namespace cudatap::render
