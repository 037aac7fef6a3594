#include "cmd/render/replay/replay_view.h"

#include <fmt/core.h>

#include <cmath>

#include "cmd/render/json_text.h"
#include "cmd/render/output.h"
#include "cmd/render/page.h"
#include "cmd/render/short_names.h"
#include "cmd/types/scalar.h"
#include "cmd/wording/counts.h"

namespace cudatap::render {
namespace {

using replay::Difference;
using replay::Element;
using replay::Report;
using replay::Section;
using ReplayJson = nlohmann::ordered_json;

constexpr size_t kBuffersShown = 12;

std::string element_bits(const Section& section, uint64_t bits) {
  return fmt::format("{:#0{}x}", bits, 2 + 2 * section.element_size);
}

std::string element_text(const Section& section, const uint64_t& bits) {
  if (!section.type) return element_bits(section, bits);
  return types::format_scalar(section.type->kind, bytes_of(bits).first(section.element_size));
}

Row element_row(const char* label, const Section& section, const Element& element) {
  std::string error;
  if (const auto size = replay::error_of(section, element); size && std::isfinite(size->absolute)) {
    error = fmt::format("off by {:.3g}", size->absolute);
    if (size->ulps && std::isfinite(size->relative)) {
      error += fmt::format(", relative {:.2g}, {} ULP", size->relative, grouped(*size->ulps));
    }
  }
  return {{label},
          {fmt::format("[{}]", element.index)},
          {element_text(section, element.recorded) + "  ->  " +
           element_text(section, element.replayed)},
          {error, Ink::faint}};
}

void add_difference(const Difference& difference, Page& page) {
  const Section& section = difference.section;
  const std::string unit = section.type                ? section.type->name
                           : section.element_size == 1 ? "byte"
                                                       : "word";
  std::string text =
      fmt::format("  {}{}: {} of {} x {} differ{}", section.name,
                  section.allocation ? fmt::format(", allocation {}", *section.allocation) : "",
                  grouped(difference.differing != 0 ? difference.differing : difference.tolerated),
                  grouped(section.size / section.element_size), unit,
                  difference.differing == 0 ? ", all within the tolerance" : "");
  if (difference.differing == 0) return page.line(text, Ink::faint);
  if (difference.tolerated != 0)
    text += ", and " + grouped(difference.tolerated) + " more within the tolerance";
  page.line(text);
  std::vector<Row> rows = {element_row("first", section, difference.first)};
  if (difference.largest && difference.largest->index != difference.first.index) {
    rows.push_back(element_row("largest", section, *difference.largest));
  }
  page.table(rows, 4);
}

double median_time(const Report& report) {
  return report.microseconds[report.microseconds.size() / 2];
}

void add_runs(const Report& report, std::vector<Row>& rows) {
  const std::vector<double>& times = report.microseconds;
  if (report.runs > 1) {
    rows.push_back(
        {{"runs"},
         {fmt::format("{}, with {}{}", grouped(report.runs),
                      report.outcomes == 1 ? "one result"
                                           : grouped(report.outcomes) +
                                                 " different results: it does not repeat itself",
                      report.differing_runs != 0 && report.differing_runs != report.runs
                          ? "; " + grouped(report.differing_runs) + " differ from the recording"
                          : "")}});
  }
  if (times.size() > 1) {
    rows.push_back({{"time"},
                    {fmt::format("{:.1f} us at the median, from {:.1f} to {:.1f}",
                                 median_time(report), times.front(), times.back())}});
  }
}

void add_report(const Report& report, const std::string& kernel, Page& page) {
  const bool is_same = report.verdict == diff::Verdict::same;
  const bool is_exact = report.comparison.differences.empty();
  const char* verdict = report.verdict == diff::Verdict::different ? "differs from the recording"
                        : !is_same                                 ? "cannot tell"
                        : is_exact                                 ? "the same as recorded"
                                   : "the same as recorded, within the tolerance";
  page.line(fmt::format("launch {}, {}: {}", report.launch, kernel, verdict),
            is_same                                      ? Ink::green
            : report.verdict == diff::Verdict::different ? Ink::red
                                                         : Ink::yellow);
  if (!report.reason.empty()) page.line("  " + report.reason);
  std::vector<Row> rows;
  rows.reserve(report.changes.size());
  for (const std::string& change : report.changes) rows.push_back({{"changed"}, {change}});
  if (is_same && report.outputs) {
    rows.push_back({{"compared"}, {count_of(report.compared, "byte")}});
  }
  add_runs(report, rows);
  page.table(rows, 2);
  const std::vector<Difference>& differences = report.comparison.differences;
  for (size_t i = 0; i < std::min(differences.size(), kBuffersShown); ++i)
    add_difference(differences[i], page);
  if (differences.size() > kBuffersShown) {
    page.line("  and " + count_of(differences.size() - kBuffersShown, "more buffer") +
              "; --json has all");
  }
  for (const std::string& note : report.notes) page.line("  note: " + note, Ink::faint);
}

ReplayJson element_json(const Section& section, const Element& element) {
  const auto value = [&section](const uint64_t& bits) {
    return ReplayJson{{"text", element_text(section, bits)}, {"bits", element_bits(section, bits)}};
  };
  ReplayJson json = {
      {"index", element.index},
      {"address", fmt::format("{:#x}", section.address + element.index * section.element_size)},
      {"recorded", value(element.recorded)},
      {"replayed", value(element.replayed)}};
  if (const std::optional<replay::ElementError> error = replay::error_of(section, element)) {
    if (std::isfinite(error->absolute)) json["absolute"] = error->absolute;
    if (std::isfinite(error->relative)) json["relative"] = error->relative;
    if (error->ulps) json["ulps"] = *error->ulps;
  }
  return json;
}

ReplayJson difference_json(const Difference& difference) {
  const Section& section = difference.section;
  ReplayJson json = {{"name", section.name}};
  if (section.allocation) json["allocation"] = *section.allocation;
  json["address"] = fmt::format("{:#x}", section.address);
  json["size"] = section.size;
  if (!section.is_reached) json["stray"] = true;
  if (section.type) json["type"] = name_of(section.type->kind);
  json["element_size"] = section.element_size;
  json["elements"] = section.size / section.element_size;
  json["differing"] = difference.differing;
  json["first"] = element_json(section, difference.first);
  if (difference.largest) json["largest"] = element_json(section, *difference.largest);
  return json;
}

ReplayJson report_json(const types::TypedRun& typed, const Report& report) {
  ReplayJson json = {{"launch", report.launch},
                     {"kernel", typed.kernel_name(report.kernel)},
                     {"verdict", name_of(report.verdict)}};
  if (!report.reason.empty()) json["reason"] = report.reason;
  json["changes"] = report.changes;
  json["result"] = or_null(report.result);
  json["recorded_result"] = or_null(report.recorded_result);
  json["compared"] = report.compared;
  if (report.outputs) json["outputs"] = report.outputs->hex();
  json["buffers"] = ReplayJson::array();
  uint64_t tolerated = 0;
  for (const Difference& difference : report.comparison.differences) {
    if (difference.differing != 0) json["buffers"].push_back(difference_json(difference));
    tolerated += difference.tolerated;
  }
  json["tolerated"] = tolerated;
  json["repeats"] = {
      {"runs", report.runs}, {"outcomes", report.outcomes}, {"differing", report.differing_runs}};
  if (const std::vector<double>& times = report.microseconds; !times.empty()) {
    json["microseconds"] = {
        {"least", times.front()}, {"median", median_time(report)}, {"most", times.back()}};
  }
  json["notes"] = report.notes;
  return json;
}

}  // namespace

void print_replay(const types::TypedRun& typed, const Report& report) {
  Page page(wants_colour());
  add_report(report, ShortNames({&typed}).of(typed.kernel_name(report.kernel)), page);
  write_whole("-", page.take());
}

void print_replays(const types::TypedRun& typed, std::span<const Report> reports) {
  Page page(wants_colour());
  const ShortNames names({&typed});
  for (const Report& report : reports) {
    if (report.verdict == diff::Verdict::same && report.notes.empty()) continue;
    add_report(report, names.of(typed.kernel_name(report.kernel)), page);
    page.line();
  }
  const auto count = [&](diff::Verdict verdict) {
    return grouped(std::ranges::count(reports, verdict, &Report::verdict));
  };
  page.line(fmt::format("{}: {} the same as recorded, {} different, {} not told",
                        count_of(reports.size(), "launch", "launches"), count(diff::Verdict::same),
                        count(diff::Verdict::different), count(diff::Verdict::unknown)));
  write_whole("-", page.take());
}

void print_replays_json(const types::TypedRun& typed, std::span<const Report> reports) {
  Output output;
  for (const Report& report : reports) output.write(json_text(report_json(typed, report)));
  output.flush();
}

}  // namespace cudatap::render
