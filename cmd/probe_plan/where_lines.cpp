#include "cmd/probe_plan/where_lines.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "cmd/probe_plan/operand_items.h"
#include "cmd/sass/text.h"
#include "cmd/source_lines/leads.h"
#include "cmd/wording/nearest_names.h"
#include "common/base/error.h"

namespace cudatap::probe_plan {
namespace {

using source_lines::Frame;
using source_lines::RoutineLines;

constexpr size_t kMostFilesListed = 6;

// Without `.`, and with `..` resolved as far as it can be.
std::vector<std::string_view> path_parts(std::string_view path) {
  std::vector<std::string_view> parts;
  while (!path.empty()) {
    const std::string_view part = sass::take_until(path, "/");
    if (part == ".." && !parts.empty()) parts.pop_back();
    if (!part.empty() && part != "." && part != "..") parts.push_back(part);
  }
  return parts;
}

class FileMatcher {
 public:
  explicit FileMatcher(const std::string& suffix) : wanted_(path_parts(suffix)) {}

  bool matches(const std::string& path) {
    const auto [known, is_new] = known_.try_emplace(path);
    if (is_new) {
      const std::vector<std::string_view> parts = path_parts(path);
      known->second = !wanted_.empty() && wanted_.size() <= parts.size() &&
                      std::equal(wanted_.rbegin(), wanted_.rend(), parts.rbegin());
    }
    return known->second;
  }

 private:
  std::vector<std::string_view> wanted_;
  std::map<std::string, bool> known_;
};

std::vector<Place> line_places_in(const Where& where, const decoding::Kernel& kernel,
                                  uint32_t routine_index, const RoutineLines& lines) {
  const decoding::Routine& routine = kernel.routines[routine_index];
  FileMatcher files(where.name);
  // By file, line, function and inlined copy.
  std::map<std::tuple<std::string_view, uint32_t, size_t, uint64_t>,
           std::vector<source_lines::LineInstruction>>
      groups;
  std::map<uint32_t, Place> places;
  size_t function = 0;
  for (uint32_t index = 0; index < lines.frames.size(); ++index) {
    const uint32_t offset = routine.instructions[index].listed.offset;
    while (function < routine.functions.size() && offset >= routine.functions[function].end) {
      ++function;
    }
    for (const Frame& frame : lines.frames[index]) {
      const auto& [file, line] = frame.place;
      if (line < where.first || line > where.last || !files.matches(file)) continue;
      places.try_emplace(index, Place{routine_index, index, false, nullptr, frame.place});
      groups[{file, line, function, frame.copy}].push_back(
          {index, &frame != &lines.frames[index].front()});
    }
  }
  if (groups.empty()) return {};

  const control_flow::Flow flow(routine);
  for (auto& [key, instructions] : groups) {
    const source_lines::LineCode code{routine, lines, flow, std::move(instructions)};
    for (const auto& [index, is_called] : code.instructions) {
      if (is_guarded_from_outside(code, index))
        places.at(index).guard = guard_value(routine.instructions[index]);
    }
    const sass::SourceLine line{std::string(std::get<0>(key)), std::get<1>(key)};
    for (const uint32_t index : leads_of(code)) {
      places.try_emplace(index, Place{routine_index, index, true, nullptr, line})
          .first->second.leads = true;
    }
  }
  std::vector<Place> ordered;
  ordered.reserve(places.size());
  for (auto& [index, place] : places) ordered.push_back(std::move(place));
  return ordered;
}

std::string why_no_line(const Where& where, const std::vector<RoutineLines>& all) {
  FileMatcher files(where.name);
  std::set<std::string> names;
  std::set<std::string> outermost;
  std::set<uint32_t> with_code;
  for (const RoutineLines& lines : all) {
    for (const std::vector<Frame>& frames : lines.frames) {
      for (const auto& [place, copy] : frames) {
        if (files.matches(place.file)) with_code.insert(place.line);
        const std::string name = place.file.substr(place.file.rfind('/') + 1);
        names.insert(name);
        if (copy == 0) outermost.insert(name);
      }
    }
  }
  if (names.empty()) {
    return "the kernel has no line table. Build it with -lineinfo, which leaves its code as it is, "
           "or name an offset or an opcode that `cudatap sass` shows";
  }
  if (with_code.empty()) {
    const std::string wanted = where.name.substr(where.name.rfind('/') + 1);
    if (names.contains(wanted)) {
      return fmt::format(
          "the kernel's {0} was compiled in another folder than that of {1}. Give "
          "less of the path, as in {0}:{2}",
          wanted, where.name, where.first);
    }
    // The user's own files stand before the toolkit's headers, as their lines call those.
    std::vector<std::string> shown = nearest_names(wanted, {names.begin(), names.end()});
    for (const std::set<std::string>* more : {&outermost, &names}) {
      for (const std::string& name : *more) {
        if (shown.size() < kMostFilesListed && std::ranges::count(shown, name) == 0) {
          shown.push_back(name);
        }
      }
    }
    return fmt::format("the kernel has no code from a file {}. It has code from {}{}", where.name,
                       fmt::join(shown, ", "), shown.size() < names.size() ? " and others" : "");
  }
  std::vector<std::string> nearest;
  const auto next = with_code.upper_bound(where.last);
  if (next != with_code.begin())
    nearest.push_back(fmt::format("{}:{}", where.name, *std::prev(next)));
  if (next != with_code.end()) nearest.push_back(fmt::format("{}:{}", where.name, *next));
  return fmt::format("the kernel has no code for {}. The nearest with code: {}",
                     where.first == where.last ? "that line" : "those lines",
                     fmt::join(nearest, " and "));
}

}  // namespace

Places places_of_lines(const Where& where, const decoding::Kernel& kernel, Bytes cubin) {
  std::vector<RoutineLines> all;
  try {
    all = source_lines::lines_of(kernel, cubin);
  } catch (const Error& error) {
    return {.problem = fmt::format("cannot read the kernel's debug information: {}. Name an offset "
                                   "or an opcode instead",
                                   error.what())};
  }
  Places found;
  for (uint32_t routine = 0; routine < all.size(); ++routine) {
    for (Place& place : line_places_in(where, kernel, routine, all[routine])) {
      found.places.push_back(std::move(place));
    }
  }
  if (found.places.empty()) found.problem = why_no_line(where, all);
  return found;
}

}  // namespace cudatap::probe_plan
