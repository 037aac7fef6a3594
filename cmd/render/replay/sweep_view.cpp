#include "cmd/render/replay/sweep_view.h"

#include <fmt/format.h>

#include "cmd/render/json_text.h"
#include "cmd/render/output.h"
#include "cmd/render/page.h"
#include "cmd/render/short_names.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

Ink sweep_ink(diff::Verdict verdict) {
  constexpr std::array kInks = {Ink::green, Ink::red, Ink::yellow};
  return kInks.at(static_cast<size_t>(verdict));
}

// It may have several lines.
std::string level_against_recording(const sweep::ChildReport& report) {
  std::string text = report.verdict == diff::Verdict::different ? "differs"
                     : report.verdict == diff::Verdict::unknown ? "cannot tell"
                     : report.tolerated != 0                    ? "the same, within the tolerance"
                                                                : "the same";
  if (!report.reason.empty()) return text + ": " + report.reason;
  if (report.buffers.empty()) return text;
  const sweep::DifferingBuffer& first = report.buffers.front();
  text += fmt::format(": {} of {} of {}", grouped(first.differing),
                      count_of(first.elements, "element"), first.name);
  if (first.ulps) text += fmt::format(", the worst by {} ULP", grouped(*first.ulps));
  if (report.buffers.size() > 1)
    text += ", and " + count_of(report.buffers.size() - 1, "more buffer");
  return text;
}

std::string level_company(const sweep::Level& level) {
  if (!level.replay.result) return "-";
  if (!level.replay.repeats_itself) return "not itself";
  return level.agrees_with.empty() ? "no other"
                                   : fmt::format("{}", fmt::join(level.agrees_with, " "));
}

void add_level_table(const std::vector<sweep::Level>& levels, Page& page) {
  std::vector<Row> rows = {{{"level", Ink::faint},
                            {"code", Ink::faint},
                            {"agrees with", Ink::faint},
                            {"against the recording", Ink::faint}}};
  for (const sweep::Level& level : levels) {
    const sweep::Level& twin = *std::ranges::find(levels, level.code, &sweep::Level::code);
    const std::string code = !level.code       ? "none"
                             : &twin == &level ? "its own"
                                               : "as " + twin.option;
    Row row = {{level.option}, {code}, {level_company(level)}};
    const std::string text = level_against_recording(level.replay);
    for (size_t at = 0; at < text.size(); row = Row(row.size() - 1)) {
      const size_t end = std::min(text.find('\n', at), text.size());
      row.push_back({text.substr(at, end - at), sweep_ink(level.replay.verdict)});
      rows.push_back(row);
      at = end + 1;
    }
  }
  page.table(rows, 2);
}

std::string sweep_heading(const sweep::Sweep& sweep) {
  if (sweep.verdict == diff::Verdict::same) return "the same as recorded at every level";
  const auto count = std::ranges::count_if(sweep.levels, [&](const sweep::Level& level) {
    return level.replay.verdict == sweep.verdict;
  });
  return fmt::format(
      "{} at {} of {} levels",
      sweep.verdict == diff::Verdict::different ? "differs from the recording" : "cannot tell",
      count, sweep.levels.size());
}

}  // namespace

void print_sweep(const SweepView& view) {
  const std::vector<sweep::Level>& levels = view.sweep.levels;
  Page page(wants_colour());
  page.line(fmt::format("launch {}, {}: {}", view.launch.n,
                        ShortNames({&view.typed}).of(view.typed.kernel_name(view.launch.kernel)),
                        sweep_heading(view.sweep)),
            sweep_ink(view.sweep.verdict));
  for (const std::string& change : view.changes) page.line("  changed  " + change);
  add_level_table(levels, page);
  for (const std::string& note : view.sweep.notes) page.line("  note: " + note, Ink::faint);
  const auto telling = std::ranges::find(
      levels, view.sweep.verdict, [](const sweep::Level& level) { return level.replay.verdict; });
  page.line("one level in full: " + view.command + telling->option);
  write_whole("-", page.take());
}

void print_sweep_json(const SweepView& view) {
  using nlohmann::ordered_json;
  ordered_json levels = ordered_json::array();
  for (const sweep::Level& level : view.sweep.levels) {
    ordered_json json = {{"level", level.option}, {"verdict", name_of(level.replay.verdict)}};
    if (!level.replay.reason.empty()) json["reason"] = level.replay.reason;
    if (level.code) json["code"] = level.code->hex();
    json["agrees_with"] = level.agrees_with;
    json["command"] = view.command + level.option;
    if (!level.replay.json.empty()) json["replay"] = ordered_json::parse(level.replay.json);
    levels.push_back(std::move(json));
  }
  write_whole("-", json_text({{"launch", view.launch.n},
                              {"kernel", view.typed.kernel_name(view.launch.kernel)},
                              {"verdict", name_of(view.sweep.verdict)},
                              {"changes", view.changes},
                              {"levels", levels},
                              {"notes", view.sweep.notes}}));
}

}  // namespace cudatap::render
