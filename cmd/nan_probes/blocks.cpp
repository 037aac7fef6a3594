#include "cmd/nan_probes/blocks.h"

#include <map>
#include <utility>

#include "cmd/control_flow/control_flow.h"
#include "cmd/sass/text.h"

namespace cudatap::nan_probes {
namespace {

using Places = std::bitset<kRegisterPlaces>;

// R4 to R15. A function that follows the ABI saves or may spoil the others.
constexpr Places kResultsByAbi(0xfff0);

// Empty for what is no call, and for one that only jumps to a label.
std::optional<std::string_view> function_called(const decoding::Decoded& instruction) {
  if (instruction.stem != "CALL") return std::nullopt;
  std::string_view text = instruction.listed.text;
  sass::take_until(text, "`(");
  const std::string_view name = sass::take_until(text, ")");
  return name.starts_with(".L") ? std::nullopt : std::optional(name);
}

// "$__internal_0_$__cuda_sm3x_div_rn_noftz_f32_slowpath"
bool is_arithmetic_routine(std::string_view name) {
  sass::take_until(name, "__cuda_sm");
  const auto has = [name](std::string_view part) { return name.find(part) != name.npos; };
  return (has("div") || has("sqrt") || has("rcp")) && (has("f32") || has("f64") || has("dblrcp"));
}

class BlockFinder {
 public:
  BlockFinder(const decoding::Kernel& kernel, Blocks& blocks) : kernel_(kernel), blocks_(blocks) {
    blocks_.callees.push_back({.results = kResultsByAbi});
    entries_.push_back(0);
    for (uint32_t routine = 0; routine < kernel.routines.size(); ++routine) split(routine);
    link_calls();
  }

 private:
  static constexpr uint32_t kUnknownCallee = 0;

  void split(uint32_t index) {
    const decoding::Routine& routine = kernel_.routines[index];
    const control_flow::Flow flow(routine);
    std::vector<bool> starts(flow.size() + 1);
    for (const uint32_t entry : flow.entries()) starts[entry] = true;
    for (uint32_t at = 0; at < flow.size(); ++at) {
      const decoding::Decoded& instruction = routine.instructions[at];
      const bool leaves = instruction.stem == "CALL" || instruction.stem == "RET";
      if (!leaves && flow.successors(at) == std::vector{at + 1}) continue;
      starts[at + 1] = true;
      for (const uint32_t next : flow.successors(at)) starts[next] = true;
    }
    const auto first = static_cast<uint32_t>(blocks_.all.size());
    std::vector<uint32_t> block_of(flow.size());
    for (uint32_t at = 0; at < flow.size(); ++at) {
      if (at == 0 || starts[at]) blocks_.all.push_back({index, at});
      blocks_.all.back().end = at + 1;
      block_of[at] = static_cast<uint32_t>(blocks_.all.size() - 1);
    }
    for (uint32_t block = first; block < blocks_.all.size(); ++block) {
      for (const uint32_t from : flow.predecessors(blocks_.all[block].begin)) {
        blocks_.all[block].ways_in.push_back({block_of[from]});
      }
    }
    for (const decoding::Routine::Function& function : routine.functions) {
      add_function(routine, function, block_of);
    }
  }

  void add_function(const decoding::Routine& routine, const decoding::Routine::Function& function,
                    const std::vector<uint32_t>& block_of) {
    if (function.begin == function.end) return;
    const auto number = static_cast<uint32_t>(blocks_.callees.size());
    numbers_[function.name] = number;
    entries_.push_back(block_of[function.begin / sizeof(Instruction)]);
    const bool is_arithmetic = is_arithmetic_routine(function.name);
    Callee& callee = blocks_.callees.emplace_back();
    for (size_t at = function.begin / sizeof(Instruction); at < function.end / sizeof(Instruction);
         ++at) {
      const decoding::Decoded& instruction = routine.instructions[at];
      blocks_.all[block_of[at]].is_arithmetic = is_arithmetic;
      if (instruction.stem == "RET") callee.returns.push_back(block_of[at]);
      if (const auto name = function_called(instruction)) {
        calls_.push_back({block_of[at], number, *name, instruction.guard.has_value()});
      }
      for (const decoding::Registers& some : instruction.writes) {
        for (unsigned i = 0; i < some.count; ++i) {
          if (const auto place = place_of(some.file, some.first + i)) callee.results.set(*place);
        }
      }
    }
    // Only a function with a section of its own is called by the ABI.
    follows_abi_[number] = function.begin == 0;
    if (function.begin == 0) callee.results = kResultsByAbi;
  }

  uint32_t number_of(std::string_view name) const {
    const auto found = numbers_.find(name);
    return found != numbers_.end() ? found->second : kUnknownCallee;
  }

  void link_calls() {
    for (const Call& call : calls_) {
      const uint32_t callee = number_of(call.name);
      if (callee != kUnknownCallee) blocks_.all[entries_[callee]].ways_in.push_back({call.block});
      if (call.block + 1 == blocks_.all.size()) continue;
      for (Block::Way& way : blocks_.all[call.block + 1].ways_in) {
        if (way.from == call.block) way = {call.block, callee, call.is_guarded};
      }
    }
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for (const Call& call : calls_) {
        Places& results = blocks_.callees[call.caller].results;
        const Places more = blocks_.callees[number_of(call.name)].results & ~results;
        if (follows_abi_[call.caller] || more.none()) continue;
        results |= more;
        has_grown = true;
      }
    }
  }

  struct Call {
    uint32_t block;
    uint32_t caller;
    std::string_view name;
    bool is_guarded;
  };

  const decoding::Kernel& kernel_;
  Blocks& blocks_;
  std::map<std::string_view, uint32_t> numbers_;
  // By callee
  std::vector<uint32_t> entries_;
  std::map<uint32_t, bool> follows_abi_;
  std::vector<Call> calls_;
};

}  // namespace

std::optional<size_t> place_of(computation::RegisterFile file, unsigned number) {
  if (file == computation::RegisterFile::general) return number;
  if (file == computation::RegisterFile::uniform) return kRegisterPlaces / 2 + number;
  return std::nullopt;
}

Blocks::Blocks(const decoding::Kernel& kernel) {
  const BlockFinder finder(kernel, *this);
}

}  // namespace cudatap::nan_probes
