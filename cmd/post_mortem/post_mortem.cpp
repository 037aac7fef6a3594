#include "cmd/post_mortem/post_mortem.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cmd/post_mortem/faulted_warp.h"

namespace cudatap::post_mortem {
namespace {

constexpr size_t kMostGroups = 12;
// More than a GPU runs at once.
constexpr size_t kMostGrids = 256;

using Warps = std::vector<const core_dump::Warp*>;

// The lowest block and thread first, so that equal runs tell the same.
auto rank_of(const core_dump::Warp* warp) {
  const run::Dimensions thread = warp->lanes.front().thread;
  return std::array{warp->block[2], warp->block[1], warp->block[0],
                    thread[2],      thread[1],      thread[0]};
}

// A warp that waits at a barrier can run on through arithmetic, up to its next use of memory.
std::optional<run::CodePlace> barrier_before(const GridCode& code, uint64_t pc) {
  const GridCode::Place place = code.place_of(pc);
  if (place.routine == nullptr) return std::nullopt;
  const std::vector<decoding::Decoded>& instructions = place.routine->instructions;
  for (uint32_t at = place.index; at > 0 && instructions[at].listed.labels.empty();) {
    const decoding::Decoded& before = instructions[--at];
    if (before.opcode.starts_with("BAR.SYNC") || before.opcode.starts_with("BAR.RED") ||
        before.stem == "UCGABAR_WAIT") {
      return code.place_of(pc - uint64_t{place.index - at} * sizeof(Instruction)).described;
    }
    if (!before.is_understood ||
        std::ranges::count(before.operands, decoding::Operand::Kind::address,
                           &decoding::Operand::kind) != 0)
      break;
  }
  return std::nullopt;
}

std::vector<run::ThreadGroup> groups_of(const Warps& warps, const GridCode& code) {
  struct Tally {
    run::ThreadGroup group;
    const core_dump::Warp* last = nullptr;
  };
  std::map<uint64_t, Tally> by_pc;
  for (const core_dump::Warp* warp : warps) {
    for (const core_dump::Lane& lane : warp->lanes) {
      Tally& tally = by_pc[lane.pc];
      if (tally.last == nullptr) tally.group = {.block = warp->block, .thread = lane.thread};
      tally.group.warps += std::exchange(tally.last, warp) != warp ? 1 : 0;
      ++tally.group.threads;
    }
  }
  std::vector<std::pair<uint64_t, Tally>> largest(by_pc.begin(), by_pc.end());
  std::ranges::stable_sort(largest, std::greater(),
                           [](const auto& each) { return each.second.group.threads; });
  largest.resize(std::min(largest.size(), kMostGroups));
  std::vector<run::ThreadGroup> groups;
  for (auto& [pc, tally] : largest) {
    tally.group.place = code.place_of(pc).described;
    tally.group.barrier = barrier_before(code, pc);
    groups.push_back(std::move(tally.group));
  }
  return groups;
}

// A warp can inherit the fault of one that had its place before.
bool is_of_another_kernel(const core_dump::Dump& dump, const core_dump::Grid& grid,
                          const core_dump::Warp& warp) {
  const auto other = warp.error_pc ? grid_around(dump, *warp.error_pc) : std::nullopt;
  return other && other->entry != grid.entry;
}

// The launch may have left the GPU with it, or still have other warps there.
void add_exited_warp(const core_dump::Dump& dump, run::CoreDump& record) {
  const core_dump::Exception& exception = *std::ranges::max_element(
      dump.exceptions, {}, [](const auto& each) { return each.pc.has_value(); });
  const auto grid = exception.pc ? grid_around(dump, *exception.pc) : std::nullopt;
  std::optional<GridCode> code;
  if (grid) code.emplace(*grid, record.problems);
  record.grids.push_back({.kernel = code ? code->kernel() : "",
                          .fault = describe_exited(exception, code ? &*code : nullptr)});
}

}  // namespace

void examine(Bytes core, run::CoreDump& record) {
  const core_dump::Dump dump(core, core_dump::Dump::Parts::all);
  for (const std::string& problem : dump.problems)
    record.problems.push_back("the core dump cannot be read in full: " + problem);
  record.core_has_memory = !dump.memory.empty();

  std::map<std::pair<uint32_t, uint64_t>, Warps> by_grid;
  for (const core_dump::Warp& warp : dump.warps) {
    if (!warp.lanes.empty()) by_grid[{warp.device, warp.grid}].push_back(&warp);
  }
  std::map<uint64_t, GridCode> codes;
  for (const core_dump::Grid& grid :
       std::span(dump.grids).first(std::min(dump.grids.size(), kMostGrids))) {
    const GridCode& code = codes.try_emplace(grid.entry, grid, record.problems).first->second;
    Warps& warps = by_grid[{grid.device, grid.id}];
    std::ranges::sort(warps, {}, rank_of);
    run::DumpedGrid described{
        code.kernel(), grid.grid, grid.block, {grid.parameters.begin(), grid.parameters.end()}};
    described.groups = groups_of(warps, code);
    for (const core_dump::Warp* warp : warps) {
      described.threads += warp->lanes.size();
      if (!has_faulted(*warp) || (!described.fault && is_of_another_kernel(dump, grid, *warp)))
        continue;
      if (described.fault) {
        ++described.fault->other_warps;
      } else {
        described.fault = describe_fault(dump, grid, *warp, code);
      }
    }
    record.grids.push_back(std::move(described));
  }
  const bool has_fault =
      std::ranges::any_of(record.grids, [](const auto& grid) { return grid.fault.has_value(); });
  if (!has_fault && !dump.exceptions.empty()) add_exited_warp(dump, record);
}

}  // namespace cudatap::post_mortem
