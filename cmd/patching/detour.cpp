#include "cmd/patching/detour.h"

#include <algorithm>
#include <set>

#include "cmd/patching/ring_writer.h"
#include "cmd/sass/statement.h"
#include "common/format/probe_log.h"

namespace cudatap::patching {
namespace {

using computation::KernelRegister;
using computation::Node;
using computation::NodeRef;
using computation::Operation;

std::set<KernelRegister> registers_read(const Site& site) {
  std::set<KernelRegister> read;
  for_each_tree(site, [&](const Node& tree) {
    computation::any_node(tree, [&](const Node& node) {
      if (node.operation == Operation::kernel_register) read.insert(node.source);
      return false;
    });
  });
  return read;
}

bool is_among(const std::vector<decoding::Registers>& registers, KernelRegister one) {
  return std::ranges::any_of(registers, [&](const decoding::Registers& some) {
    return some.file == one.file && one.number >= some.first &&
           one.number < some.first + some.count;
  });
}

uint32_t words_of(const std::vector<NodeRef>& trees) {
  uint32_t words = 0;
  for (const NodeRef& tree : trees) words += computation::logged_words(*tree);
  return words;
}

Stop stop_for(const Site& site, uint32_t number) {
  Stop stop{.site = &site, .number = number};
  stop.is_late = site.condition && computation::any_node(*site.condition, [](const Node& node) {
                   return node.operation == Operation::kernel_register && node.source.after;
                 });
  stop.first_part_chunks =
      probe_log::chunks_for(sizeof(probe_log::RecordStart) / 4 + words_of(site.before));
  stop.chunks = stop.first_part_chunks + probe_log::chunks_for(words_of(site.after));
  stop.claimed_chunks = stop.chunks;
  stop.claimed_records = 1;
  return stop;
}

unsigned registers_for(const Site& site) {
  unsigned count = RingWriter::kRegisters;
  if (site.condition) count = std::max(count, registers_for_test(*site.condition));
  for (const auto* trees : {&site.before, &site.after}) {
    for (const NodeRef& tree : *trees) {
      count = std::max(count, RingWriter::kFreeFrom + lowering::registers_needed(*tree));
    }
  }
  return count;
}

// What a detour asks of its workspace.
struct Needs {
  RegisterState state;
  unsigned registers = 0;
  unsigned cells = 0;

  Needs with(Needs other) const {
    other.state.merge(state);
    return {other.state, std::max(registers, other.registers), std::max(cells, other.cells)};
  }
};

class DetourPlanner {
 public:
  DetourPlanner(const RoutineFacts& facts, uint32_t first_site, std::vector<std::string>& skipped)
      : facts_(facts),
        flow_(facts.routine),
        states_(register_states(facts.routine, flow_, facts.sm)),
        first_site_(first_site),
        skipped_(skipped) {}

  // In the order of the instructions.
  void add(uint32_t instruction, const std::vector<Stop>& stops) {
    Step step{.instruction = instruction};
    Needs needs;
    std::optional<Workspace> space;
    for (const Stop& stop : stops) {
      std::string_view why = obstacle(stop);
      if (why.empty()) {
        const Step larger = with_stop(step, stop);
        const Needs more = needs.with(needs_of(larger));
        if (const std::optional<Workspace> found = workspace_for(more)) {
          step = larger;
          needs = more;
          space = found;
          continue;
        }
        why = facts_.budget.stack && !more.state.stack_is_moving
                  ? "the thread has too few registers there for this probe"
                  : "no register is spare, and there is no stack to save one on";
      }
      skipped_[stop.number - first_site_] = why;
    }
    if (!space || extends_last(step, needs)) return;
    detours_.push_back({{std::move(step)}, *space});
    last_needs_ = needs;
  }

  std::vector<Detour> finish() && { return std::move(detours_); }

 private:
  const decoding::Decoded& at(uint32_t index) const { return facts_.routine.instructions[index]; }

  std::optional<Workspace> workspace_for(const Needs& needs) const {
    return Workspace::find(facts_.budget, needs.state, needs.registers, needs.cells);
  }

  std::string_view obstacle(const Stop& stop) const {
    const Site& site = *stop.site;
    const decoding::Decoded& instruction = at(site.instruction);
    if (const std::string_view why = flow_.obstacle(site.instruction); !why.empty()) return why;
    const uint32_t offset = site.instruction * machine::kWordSize;
    if (!machine::moved(instruction.bits, offset, offset + machine::kWordSize, facts_.sm)) {
      return "it cannot run at another address";
    }
    if (stop.chunks > probe_log::kMostChunks) return "its record would be too large";
    if (stop.is_late) {
      if (!instruction.is_understood) return "it is not known what the instruction overwrites";
      bool reads_memory = false;
      for_each_tree(site,
                    [&](const Node& tree) { reads_memory |= computation::reads_memory(tree); });
      if (reads_memory && instruction.stem.starts_with("ATOM")) {
        return "the memory has changed by the time that the condition has its result";
      }
    }
    return register_obstacle(site);
  }

  std::string_view register_obstacle(const Site& site) const {
    const decoding::Decoded& instruction = at(site.instruction);
    const RegisterState& state = states_[site.instruction];
    for (const KernelRegister source : registers_read(site)) {
      // The compiler has seen to an instruction's own operands.
      const bool is_operand =
          is_among(instruction.reads, source) || is_among(instruction.writes, source);
      if (source.file != computation::RegisterFile::general) continue;
      if (is_operand && !instruction.is_asynchronous) continue;
      if (source.number >= std::min(facts_.budget.used, state.usable)) {
        return "it reads a register that the thread does not have there";
      }
      if (state.in_flight.test(source.number)) {
        return "it reads a register that a matrix instruction may still be using";
      }
    }
    return {};
  }

  Step with_stop(Step step, Stop stop) const {
    stop.cell = static_cast<unsigned>(step.stops.size());
    step.stops.push_back(stop);
    if (!stop.is_late) return step;
    for (const KernelRegister source : registers_read(*stop.site)) {
      if (!source.after && is_among(at(step.instruction).writes, source) &&
          std::ranges::count(step.remembered, source) == 0) {
        step.remembered.push_back(source);
      }
    }
    return step;
  }

  Needs needs_of(const Step& step) const {
    return {states_[step.instruction], registers_for(*step.stops.back().site),
            static_cast<unsigned>(step.stops.size() + step.remembered.size())};
  }

  bool can_share_claim(const Step& step) const {
    const Site& site = *step.stops.front().site;
    return step.stops.size() == 1 && !site.breaks && !site.is_sampled &&
           (!site.condition || is_fixed(*site.condition));
  }

  bool extends_last(Step& step, const Needs& needs) {
    if (detours_.empty()) return false;
    Detour& detour = detours_.back();
    const Step& last = detour.steps.back();
    const decoding::Decoded& previous = at(last.instruction);
    // A step after the first leaves its instruction in place too, where it would lack a relocation.
    if (last.instruction + 1 != step.instruction || flow_.is_target(step.instruction) ||
        facts_.is_relocated[step.instruction] || !is_straight(previous) ||
        stack_step(previous, facts_.sm) != 0 || !can_share_claim(last) || !can_share_claim(step)) {
      return false;
    }
    Stop& first = detour.steps.front().stops.front();
    Stop& stop = step.stops.front();
    if (stop.site->condition != first.site->condition ||
        first.claimed_chunks + stop.chunks > probe_log::kMostChunks) {
      return false;
    }
    Needs together = last_needs_.with(needs);
    together.cells = 1 + Detour::kThreadCells;
    const std::optional<Workspace> space = workspace_for(together);
    if (!space) return false;

    stop.skip = first.claimed_chunks;
    stop.claimed_chunks = stop.claimed_records = 0;
    first.claimed_chunks += stop.chunks;
    ++first.claimed_records;
    detour.steps.push_back(std::move(step));
    detour.space = *space;
    last_needs_ = together;
    return true;
  }

  const RoutineFacts& facts_;
  ControlFlow flow_;
  std::vector<RegisterState> states_;
  uint32_t first_site_;
  std::vector<std::string>& skipped_;
  std::vector<Detour> detours_;
  Needs last_needs_;
};

}  // namespace

bool is_fixed(const Node& tree) {
  return !computation::any_node(tree, [](const Node& node) {
    return node.operation == Operation::kernel_register || node.operation == Operation::load;
  });
}

unsigned registers_for_test(const Node& condition) {
  const unsigned needed = lowering::registers_needed(condition);
  return needed <= Workspace::kPredicates ? kTestFrom : kTestFrom + needed;
}

std::vector<Detour> plan_detours(const RoutineFacts& facts, std::span<const Site> sites,
                                 std::span<const uint32_t> indices, uint32_t first_site,
                                 std::vector<std::string>& skipped) {
  std::map<uint32_t, std::vector<Stop>> by_instruction;
  for (const uint32_t index : indices) {
    by_instruction[sites[index].instruction].push_back(stop_for(sites[index], first_site + index));
  }
  DetourPlanner planner(facts, first_site, skipped);
  for (const auto& [instruction, stops] : by_instruction) planner.add(instruction, stops);
  return std::move(planner).finish();
}

}  // namespace cudatap::patching
