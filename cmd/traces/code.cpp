#include "cmd/traces/code.h"

#include <algorithm>
#include <utility>

#include "cmd/collect/site_names.h"
#include "cmd/control_flow/control_flow.h"
#include "cmd/decoding/spelling.h"

namespace cudatap::traces {
namespace {

using Edges = std::vector<std::vector<uint32_t>>;

// The routine's instructions, and behind them one node that every way out leads to.
Edges ways_on(const decoding::Routine& routine, const control_flow::Flow& flow) {
  const auto end = static_cast<uint32_t>(flow.size());
  Edges ways(end + 1);
  for (uint32_t at = 0; at < end; ++at) {
    ways[at] = flow.successors(at);
    const std::string& stem = routine.instructions[at].stem;
    if (ways[at].empty() || stem == "EXIT" || stem == "RET") ways[at].push_back(end);
  }
  return ways;
}

// Depth first from the end, against the edges. Each comes after all that was found through it.
std::vector<uint32_t> backward_postorder(const Edges& ways) {
  Edges sources(ways.size());
  for (uint32_t at = 0; at < ways.size(); ++at) {
    for (const uint32_t next : ways[at]) sources[next].push_back(at);
  }
  std::vector<uint32_t> order;
  std::vector<bool> seen(ways.size());
  for (std::vector<uint32_t> path{static_cast<uint32_t>(ways.size() - 1)}; !path.empty();) {
    std::vector<uint32_t>& open = sources[path.back()];
    if (open.empty()) {
      order.push_back(path.back());
      path.pop_back();
      continue;
    }
    if (!seen[open.back()]) path.push_back(open.back());
    seen[open.back()] = true;
    open.pop_back();
  }
  return order;
}

// Immediate post-dominators, as Cooper, Harvey and Kennedy compute dominators.
std::vector<uint32_t> meeting_points(const Edges& ways) {
  const std::vector<uint32_t> order = backward_postorder(ways);
  std::vector<uint32_t> rank(ways.size());
  for (uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
  std::vector<uint32_t> meets(ways.size(), kNone);
  meets.back() = order.back();
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto at = order.rbegin() + 1; at != order.rend(); ++at) {
      uint32_t common = kNone;
      for (uint32_t next : ways[*at]) {
        if (meets[next] == kNone) continue;
        if (common == kNone) common = next;
        while (common != next) {
          uint32_t& nearer = rank[common] < rank[next] ? common : next;
          nearer = meets[nearer];
        }
      }
      has_changed |= std::exchange(meets[*at], common) != common;
    }
  }
  return meets;
}

std::string function_holding(const decoding::Routine& routine, uint32_t offset,
                             const std::string& kernel) {
  for (const decoding::Routine::Function& function : routine.functions) {
    if (offset < function.begin || offset >= function.end || function.name == kernel) continue;
    return sass::Function{function.name}.readable_name();
  }
  return "";
}

void choose_line(Site& site) {
  const std::vector<sass::SourceLine>& lines = site.instruction.listed.source;
  const auto own = std::ranges::find_if(
      lines, [](const sass::SourceLine& line) { return !is_library_source(line.file); });
  site.is_users_line = own != lines.end();
  if (!lines.empty()) site.line = site.is_users_line ? *own : lines.front();
}

bool can_end(const control_flow::Loop& loop, uint32_t at, const std::vector<uint32_t>& ways) {
  return loop.holds[at] && std::ranges::any_of(ways, [&loop](uint32_t next) {
           return next == loop.holds.size() || !loop.holds[next];
         });
}

}  // namespace

Code::Code(decoding::Kernel kernel) {
  for (decoding::Routine& routine : kernel.routines) add(routine, kernel.name);
}

void Code::add(decoding::Routine& routine, const std::string& kernel) {
  const control_flow::Flow flow(routine);
  const Edges ways = ways_on(routine, flow);
  const std::vector<uint32_t> meets = meeting_points(ways);
  const auto first = static_cast<SiteId>(sites_.size());
  for (uint32_t at = 0; at < flow.size(); ++at) {
    Site site{.instruction = std::move(routine.instructions[at]), .is_branch = ways[at].size() > 1};
    const uint32_t offset = site.instruction.listed.offset;
    site.function = function_holding(routine, offset, kernel);
    choose_line(site);
    for (const uint32_t next : flow.successors(at)) site.successors.push_back(first + next);
    if (meets[at] < flow.size()) site.rejoin = first + meets[at];
    site.ends_loop = site.is_branch && std::ranges::any_of(flow.loops(), [&](const auto& loop) {
                       return can_end(loop, at, ways[at]);
                     });
    if (site.line.line != 0) files_.emplace(file_name_of(site.line));
    by_place_.emplace(std::pair(site.function, offset), first + at);
    sites_.push_back(std::move(site));
  }
}

SiteId Code::find(const std::string& function, uint32_t offset, const std::string& text) const {
  for (auto [at, end] = by_place_.equal_range({function, offset}); at != end; ++at) {
    const decoding::Decoded& instruction = sites_[at->second].instruction;
    // A replay puts the addresses of variables in place of their names.
    const size_t symbol =
        std::min(instruction.listed.text.find("32@"), instruction.listed.text.find('`'));
    if (instruction.listed.text == text ||
        (symbol != std::string::npos && decoding::Spelling(text).opcode == instruction.opcode)) {
      return at->second;
    }
  }
  return kNone;
}

std::vector<SiteId> Code::way_from(SiteId start, SiteId branch) const {
  std::set<SiteId> seen{sites_[branch].rejoin};
  std::vector<SiteId> way;
  for (std::vector<SiteId> open{start}; !open.empty();) {
    const SiteId at = open.back();
    open.pop_back();
    if (!seen.insert(at).second) continue;
    way.push_back(at);
    open.insert(open.end(), sites_[at].successors.begin(), sites_[at].successors.end());
  }
  return way;
}

std::string_view file_name_of(const sass::SourceLine& line) {
  return std::string_view(line.file).substr(line.file.rfind('/') + 1);
}

}  // namespace cudatap::traces
