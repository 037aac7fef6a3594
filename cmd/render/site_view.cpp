#include "cmd/render/site_view.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "cmd/run_file/sites.h"
#include "cmd/wording/counts.h"
#include "common/base/hex.h"

namespace cudatap::render {
namespace {

using Frames = std::vector<const run::Frame*>;

constexpr size_t kMostFoldedNames = 4;

std::string frame_text(const run::Frame& frame) {
  std::string place = frame.binary.empty() ? frame.file : frame.binary;
  if (frame.line != 0) place = fmt::format("{}:{}", frame.file, frame.line);
  if (frame.offset) place += fmt::format(" + {:#x}", *frame.offset);
  if (place.empty()) place = "code that is in no file";
  return fmt::format("{}{}{}{}", frame.function, frame.function.empty() ? "" : "  ", place,
                     frame.inlined ? " (inlined)" : "");
}

// "14 frames in libcudart.so.13, libtorch_cuda.so"
std::string folded_frames(std::span<const run::Frame* const> frames) {
  std::vector<std::string> names;
  for (const run::Frame* frame : frames) {
    const std::string name =
        frame->binary.empty() ? frame->file.substr(frame->file.rfind('/') + 1) : frame->binary;
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::string text = count_of(frames.size(), "frame");
  for (size_t i = 0; i < std::min(names.size(), kMostFoldedNames); ++i) {
    text += (i == 0 ? " in " : ", ") + names[i];
  }
  return names.size() > kMostFoldedNames ? text + ", ..." : text;
}

// Of each stretch of library code it spells out the outermost frame, which the user's code called.
void add_stack_rows(std::string label, const Frames& frames, std::vector<Row>& rows) {
  const auto add = [&](std::string text, Ink ink) {
    rows.push_back({{std::exchange(label, ""), Ink::faint}, {std::move(text), ink}});
  };
  for (auto next = frames.begin(); next != frames.end(); ++next) {
    const auto own = std::find_if(next, frames.end(), [](auto* frame) { return frame->own; });
    if (own - next > 2) {
      add('(' + folded_frames({next, own - 1}) + ')', Ink::faint);
      next = own - 1;
    }
    add(frame_text(**next), (*next)->own ? Ink::plain : Ink::faint);
  }
}

nlohmann::ordered_json frames_json(const Frames& frames) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const run::Frame* frame : frames) {
    nlohmann::ordered_json& json = list.emplace_back();
    if (!frame->function.empty()) json["function"] = frame->function;
    if (!frame->file.empty()) json["file"] = frame->file;
    if (frame->line != 0) json["line"] = frame->line;
    if (!frame->binary.empty()) json["binary"] = frame->binary;
    if (frame->offset) json["offset"] = hex_address(*frame->offset);
    if (frame->inlined) json["inlined"] = true;
    json["own"] = frame->own;
  }
  return list;
}

void add_allocation_sites(const run_file::Run& run, const run_file::Launch& launch,
                          nlohmann::ordered_json& json) {
  std::set<run::Id> ids;
  const auto collect = [&ids](const run_file::Bank& bank) {
    for (const run_file::Pointer& pointer : bank.pointers) {
      if (!pointer.unread) ids.insert(pointer.allocation);
    }
  };
  collect(launch.params());
  if (launch.constants != run_file::kNoId) collect(run.constant_banks[launch.constants]);
  for (const run::Id id : ids) {
    const std::string place =
        run_file::called_from(run, run.allocations[id].site.value_or(run_file::kNoId));
    if (!place.empty())
      json["allocated_at"].push_back({{"allocation", id}, {"called_from", place}});
  }
}

}  // namespace

std::string ranges_in_words(const run_file::Run& run, run::Id site) {
  std::string ranges;
  if (site == run_file::kNoId) return ranges;
  for (const std::string& name : run.sites->sites[site].ranges) {
    ranges += (ranges.empty() ? "" : " > ") + (name.empty() ? "(no name)" : name);
  }
  return ranges;
}

void add_site_facts(const run_file::Run& run, const run_file::Launch& launch,
                    std::vector<Row>& rows) {
  if (launch.site == run_file::kNoId) return;
  const run::Site& site = run.sites->sites[launch.site];
  if (std::string place = run_file::called_from(run, launch.site); !place.empty()) {
    rows.push_back({{"called from", Ink::faint}, {std::move(place), Ink::bold}});
  }
  std::string ranges = ranges_in_words(run, launch.site);
  if (!ranges.empty()) rows.push_back({{"ranges", Ink::faint}, {std::move(ranges)}});
  add_stack_rows("stack", run_file::frames_of(run, site.native), rows);
  add_stack_rows("Python stack", run_file::frames_of(run, site.python), rows);
  add_stack_rows("waiting thread", run_file::frames_of(run, site.waiting), rows);
}

void add_site_json(const run_file::Run& run, const run_file::Launch& launch,
                   nlohmann::ordered_json& json) {
  if (launch.site == run_file::kNoId) return;
  const run::Site& site = run.sites->sites[launch.site];
  if (const std::string place = run_file::called_from(run, launch.site); !place.empty()) {
    json["called_from"] = place;
  }
  if (!site.ranges.empty()) json["ranges"] = site.ranges;
  for (const auto& [name, stack] :
       {std::pair("stack", site.native), std::pair("python_stack", site.python),
        std::pair("waiting_stack", site.waiting)}) {
    if (stack) json[name] = frames_json(run_file::frames_of(run, stack));
  }
  if (run.header.options.stacks) add_allocation_sites(run, launch, json);
}

}  // namespace cudatap::render
