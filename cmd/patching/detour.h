// Groups a routine's sites into detours: stretches of instructions that run behind the routine,
// with the code of their probes between them.
#pragma once

#include <span>

#include "cmd/patching/patch.h"
#include "cmd/patching/workspace.h"

namespace cudatap::patching {

// One site, as it is written.
struct Stop {
  const Site* site = nullptr;
  // In the log.
  uint32_t number = 0;
  // Its condition needs the instruction's results.
  bool is_late = false;
  uint32_t first_part_chunks = 0;
  uint32_t chunks = 0;

  // The cell with the place that was claimed for it, and how far from there its record is.
  unsigned cell = 0;
  uint32_t skip = 0;
  // Not 0 for a stop that claims, for itself and for those after it that do not.
  uint32_t claimed_chunks = 0;
  uint32_t claimed_records = 0;
};

struct Step {
  uint32_t instruction = 0;
  std::vector<Stop> stops;
  // What late stops read from before the instruction, and the instruction overwrites. They take the
  // cells after those of the stops.
  std::vector<computation::KernelRegister> remembered;
};

// Several steps make a chain. They have one stop each, with one condition that is fixed for a
// thread, and one claim.
struct Detour {
  // In a chain, the cells after that of the claim keep the words that tell the thread.
  static constexpr unsigned kThreadCells = 3;

  std::vector<Step> steps;
  Workspace space;

  bool is_chain() const { return steps.size() > 1; }
};

struct RoutineFacts {
  const decoding::Routine& routine;
  unsigned sm;
  const RegisterBudget& budget;
  // By instruction.
  std::vector<bool> is_relocated;
  // For --break: a convergence barrier that the kernel leaves alone.
  std::optional<uint8_t> free_barrier;
};

template <class Visit>
void for_each_tree(const Site& site, const Visit& visit) {
  if (site.condition) visit(*site.condition);
  for (const computation::NodeRef& tree : site.before) visit(*tree);
  for (const computation::NodeRef& tree : site.after) visit(*tree);
}

// Whether it has one value in a thread from its start to its end.
bool is_fixed(const computation::Node& tree);

// `indices` names the routine's sites among `sites`. Sets `skipped` for those that get no stop.
std::vector<Detour> plan_detours(const RoutineFacts& facts, std::span<const Site> sites,
                                 std::span<const uint32_t> indices, uint32_t first_site,
                                 std::vector<std::string>& skipped);

// The registers of a block that testing this takes.
unsigned registers_for_test(const computation::Node& condition);
inline constexpr unsigned kTestFrom = 4;

}  // namespace cudatap::patching
