#include "cmd/render/bisect/bisect_text.h"

#include <fmt/core.h>

#include "cmd/render/bisect/story_text.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/short_names.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using bisect::Report;
using diff::Verdict;

void add_self_doubt(const Report& report, Page& page) {
  const bool has_varied = report.with_itself && report.with_itself->verdict == Verdict::different;
  if (report.outcomes[bisect::kGood] > 1) {
    page.line(
        fmt::format("the good build disagrees with itself: {} replays of launch {} gave {} results",
                    bisect::kReplays, report.suspect->launch[bisect::kGood],
                    report.outcomes[bisect::kGood]),
        Ink::yellow);
  } else if (has_varied && report.verdict == Verdict::unknown && !report.suspect) {
    page.line("the good build disagrees with itself, no later than with the bad one", Ink::yellow);
    Page inner;
    add_comparison(*report.with_itself, report.runs[bisect::kGood]->typed, report.again->typed,
                   inner);
    page.append(inner, 2);
    page.line("to get past it, name what may vary in an --ignore file, or choose a --launch");
    page.line();
    page.line("the good build is A, and the bad one B:");
    return;
  } else if (has_varied && !report.with_itself->differences.empty()) {
    const diff::Difference& first = report.with_itself->differences.front();
    page.line(fmt::format("the good build disagrees with itself too, {}",
                          first.a ? fmt::format("from launch {} on", *first.a) : "at its end"),
              Ink::yellow);
  } else {
    return;
  }
  page.line();
}

void add_buffers(const Report& report, Page& page) {
  constexpr size_t kBuffersShown = 5;
  std::vector<Row> rows;
  for (const bisect::DifferingBuffer& buffer : report.buffers) {
    if (rows.size() == kBuffersShown) {
      rows.push_back({{"and " + count_of(report.buffers.size() - kBuffersShown, "more buffer")}});
      break;
    }
    std::string text =
        fmt::format("{} of {} {}", grouped(buffer.differing), count_of(buffer.elements, "element"),
                    buffer.differing == 1 ? "differs" : "differ");
    if (buffer.largest && buffer.largest->ulps) {
      text += fmt::format("; the largest error is {} ULP", grouped(*buffer.largest->ulps));
    }
    rows.push_back({{buffer.name}, {std::move(text)}});
  }
  page.table(rows, 2);
}

void add_suspect(const Report& report, Page& page) {
  const bisect::Suspect& suspect = *report.suspect;
  const ShortNames names({&report.runs[bisect::kGood]->typed, &report.runs[bisect::kBad]->typed});
  std::string text = fmt::format("launch {} of {}", suspect.launch[bisect::kGood],
                                 grouped(report.runs[bisect::kGood]->run.launches_seen()));
  if (suspect.launch[bisect::kGood] != suspect.launch[bisect::kBad]) {
    text += fmt::format(" (launch {} in bad)", suspect.launch[bisect::kBad]);
  }
  text += ", " + names.of(suspect.kernel[bisect::kGood]);
  if (suspect.kernel[bisect::kGood] != suspect.kernel[bisect::kBad]) {
    text += fmt::format(" ({} in bad)", names.of(suspect.kernel[bisect::kBad]));
  }
  if (!suspect.called_from.empty()) text += ", called from " + suspect.called_from;
  if (report.verdict == Verdict::same) {
    page.line("same: both builds' code gives the same results in " + text, Ink::green);
    if (report.comparison.verdict == Verdict::different) {
      page.line(
          "  that is on the good build's arguments and inputs. The runs differ, as `diff` shows");
    }
    return;
  }
  const char* found = suspect.is_chosen ? "different: " : "first difference: ";
  page.line((report.verdict == Verdict::different ? found : "cannot tell: ") + text, Ink::bold);
  if (!report.buffers.empty()) {
    const char* cause = report.other_shape.empty() ? "code gives"
                        : report.has_other_code    ? "code and launch shape give"
                                                   : "launch shape gives";
    page.line(fmt::format("  on the same inputs, the bad build's {} other results", cause));
  }
  for (const std::string& shape : report.other_shape) page.line("  " + shape);
  add_buffers(report, page);
  if (report.outcomes[bisect::kBad] > 1) {
    page.line(
        fmt::format(
            "  the bad build disagrees with itself, as a race does: {} replays gave {} results",
            bisect::kReplays, report.outcomes[bisect::kBad]),
        Ink::yellow);
  }
}

void add_advice(const Report& report, Page& page) {
  if (report.suspect) {
    for (const std::string& gap : report.comparison.unseen)
      page.line("not seen: " + gap, Ink::yellow);
    for (const std::string& note : report.comparison.notes) page.line(note);
  }
  for (const std::string& note : report.notes) page.line(note);
  const auto& [good, bad] = report.has_lines;
  if (!good || !bad) {
    page.line(fmt::format("{} no line tables. Add -lineinfo, which leaves the code as it is",
                          good == bad ? "the builds have"
                          : good      ? "the bad build has"
                                      : "the good build has"));
  }
  if (report.followed && report.followed->story.is_all_rounding &&
      report.comparison.totals.inherited > 0) {
    page.line(
        "later launches inherit this rounding, which could hide an error there. Try one with "
        "--launch N, or build both with -fmad=false");
  }
}

}  // namespace

std::string bisect_text(const Report& report, bool colour) {
  Page page(colour);
  add_self_doubt(report, page);
  if (report.suspect) {
    add_suspect(report, page);
  } else if (report.verdict == Verdict::unknown && report.comparison.verdict == Verdict::same) {
    page.line("cannot tell: the hashes agree, but they do not show all that the builds wrote",
              Ink::yellow);
  } else {
    add_comparison(report.comparison, report.runs[bisect::kGood]->typed,
                   report.runs[bisect::kBad]->typed, page);
  }
  if (report.followed) {
    page.line();
    add_story(report, page);
  }
  if (!report.limit.empty()) page.line("cannot follow it further: " + report.limit, Ink::yellow);
  add_advice(report, page);
  page.line();
  page.line(fmt::format("the files are in {}. To repeat each step:", report.folder));
  for (const bisect::Repeat& repeat : report.repeats) {
    page.line("  # " + repeat.purpose, Ink::faint);
    page.line("  " + repeat.command);
  }
  return page.take();
}

}  // namespace cudatap::render
