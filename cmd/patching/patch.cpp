#include "cmd/patching/patch.h"

#include <algorithm>

#include "cmd/patching/breaks.h"
#include "cmd/patching/constants_address.h"
#include "cmd/patching/gate.h"
#include "cmd/patching/scoreboards.h"
#include "cmd/patching/trampoline.h"
#include "common/base/error.h"
#include "common/format/probe_log.h"

namespace cudatap::patching {
namespace {

using machine::kWordSize;
using machine::Word;

// With more sites the size of the code matters more than the time of each.
constexpr size_t kMostSitesToTestFirst = 512;
// The compiler aligns loops to the lines of the instruction cache.
constexpr uint32_t kCodeAlignment = 128;

// Added code is entered by a branch that waits for nothing.
Word branch_into(unsigned sm, uint32_t from, uint32_t to) {
  return machine::branch_word(sm, from, to, {.stall = 5});
}

bool is_constant_variable(const computation::Node& node) {
  return node.operation == computation::Operation::constant && node.bank == kVariableBank;
}

class KernelPatcher {
 public:
  KernelPatcher(cubin_edit::CubinEditor& editor, const decoding::Kernel& kernel,
                std::span<const Site> sites, uint32_t first_site)
      : editor_(editor),
        patch_{.extra_parameter = editor.add_parameter(sizeof(probe_log::ExtraParameter))},
        redirected_(editor.shares_constants() ? with_constants_address_at(kernel, constants_field())
                                              : std::nullopt),
        kernel_(redirected_ ? *redirected_ : kernel),
        sites_(sites),
        first_site_(first_site),
        budget_(kernel, register_count(editor)),
        breaks_(std::ranges::any_of(sites, &Site::breaks)),
        free_barrier_(breaks_ ? free_barrier_of(kernel) : std::nullopt) {
    patch_.skipped.resize(sites.size());
  }

  Patch patch() && {
    std::vector<std::vector<uint32_t>> by_routine(kernel_.routines.size());
    for (uint32_t i = 0; i < sites_.size(); ++i) by_routine.at(sites_[i].routine).push_back(i);
    for (size_t i = 0; i < by_routine.size(); ++i) patch_routine(i, by_routine[i]);

    added_dwarf::describe_added_code(editor_, kernel_, added_);
    if (register_end_ > budget_.used) {
      editor_.raise_register_count(register_end_ + RegisterBudget::kReserved);
    }
    if (stack_bytes_ != 0) editor_.add_stack(stack_bytes_);
    if (budget_.stack && budget_.stack->may_reach_limit) patch_.more_stack = stack_bytes_;
    return std::move(patch_);
  }

 private:
  static uint32_t register_count(const cubin_edit::CubinEditor& editor) {
    const std::optional<uint32_t> count = editor.original().register_count(editor.kernel_symbol());
    if (!count) throw Error("its cubin does not tell how many registers it has");
    return *count;
  }

  uint32_t constants_field() const {
    return patch_.extra_parameter + offsetof(probe_log::ExtraParameter, constants);
  }

  static std::vector<Word> words_of(const decoding::Routine& routine) {
    std::vector<Word> words;
    words.reserve(routine.instructions.size());
    for (const decoding::Decoded& instruction : routine.instructions) {
      words.push_back(instruction.bits);
    }
    return words;
  }

  RoutineFacts facts_of(const decoding::Routine& routine) const {
    RoutineFacts facts{routine, kernel_.sm, budget_,
                       std::vector<bool>(routine.instructions.size())};
    facts.free_barrier = free_barrier_;
    for (const Relocation& relocation : editor_.original().elf().relocations(routine.section)) {
      const uint64_t index = relocation.offset / kWordSize;
      if (index < facts.is_relocated.size()) facts.is_relocated[index] = true;
    }
    return facts;
  }

  void note_needs(const Detour& detour) {
    register_end_ = std::max(register_end_, detour.space.register_end());
    stack_bytes_ = std::max(stack_bytes_, detour.space.stack_bytes());
    for (const Step& step : detour.steps) {
      for (const Stop& stop : step.stops) {
        for_each_tree(*stop.site, [&](const computation::Node& tree) {
          patch_.reads_ranges |= computation::reads_memory(tree);
          patch_.reads_constants |= computation::any_node(tree, is_constant_variable);
        });
      }
    }
  }

  void patch_routine(size_t index, std::span<const uint32_t> indices) {
    const decoding::Routine& routine = kernel_.routines[index];
    if (const std::string why(editor_.why_left_alone(routine.section)); !why.empty()) {
      for (const uint32_t site : indices) patch_.skipped[site] = why;
      return;
    }
    const RoutineFacts facts = facts_of(routine);
    const std::vector<Detour> detours =
        plan_detours(facts, sites_, indices, first_site_, patch_.skipped);
    if (detours.empty()) {
      if (redirected_) editor_.set_code(routine.section, words_of(routine));
      return;
    }

    const bool spills =
        std::ranges::any_of(detours, [](const Detour& detour) { return detour.space.spills(); });
    std::vector<Word> words = with_scoreboards(routine, spills);
    for (const Detour& detour : detours) {
      note_needs(detour);
      for (const Step& step : detour.steps) stop_reuse(routine, step.instruction, words);
    }

    machine::Assembler code(kernel_.sm, static_cast<uint32_t>(words.size()) * kWordSize);
    if (redirected_) {
      code.redirect_field(known_architecture(kernel_.sm).value().constant_space_field,
                          constants_field());
    }
    std::map<uint32_t, uint32_t> entrances;
    cubin_edit::CubinEditor::Moves moves;
    added_.push_back({static_cast<uint32_t>(index)});
    if (index == 0) write_entry(code, facts, detours, words, entrances, moves);

    Trampolines trampolines(code, facts, words, patch_.extra_parameter,
                            sites_.size() <= kMostSitesToTestFirst);
    for (const Detour& detour : detours) {
      entrances.try_emplace(detour.steps.front().instruction, trampolines.write(detour));
    }
    trampolines.finish();
    // The instruction cache reads ahead.
    pad(code, code.here() + kCodeAlignment);

    added_.back().end = code.here();
    added_.back().origins = trampolines.origins();
    added_.back().halts = trampolines.halts();
    moves.insert(trampolines.moves().begin(), trampolines.moves().end());
    for (const auto& [instruction, to] : entrances) {
      words[instruction] = branch_into(kernel_.sm, instruction * kWordSize, to);
    }
    const std::vector<Word> added = code.finish();
    words.insert(words.end(), added.begin(), added.end());
    editor_.set_code(routine.section, std::move(words));
    editor_.note_moves(routine.section, moves);
  }

  static void pad(machine::Assembler& code, uint32_t least) {
    while (code.here() < least || code.here() % kCodeAlignment != 0) code.wait(0, 1);
  }

  // Sends warps that cannot match to the twin, and gives the others a stack pointer if they need
  // one before the kernel sets it. It runs into the first detour, if that is at the first
  // instruction.
  void write_entry(machine::Assembler& code, const RoutineFacts& facts,
                   const std::vector<Detour>& detours, const std::vector<Word>& words,
                   std::map<uint32_t, uint32_t>& entrances, cubin_edit::CubinEditor::Moves& moves) {
    // A debugger would find no variables in the twin's threads.
    const computation::NodeRef gate = breaks_ ? nullptr : gate_of(detours, budget_);
    const bool is_probed = detours.front().steps.front().instruction == 0;
    const bool sets_stack = set_of(facts.routine.instructions[0].writes).test(1);
    if (!gate && sets_stack && !is_probed) return;

    entrances[0] = code.here();
    if (gate) {
      const machine::Label probed = code.new_label();
      register_end_ =
          std::max(register_end_, write_gate(code, *gate, probed, patch_.extra_parameter));
      pad(code, 0);
      editor_.note_twin(facts.routine.section, code.here());
      added_.back().twin = code.here();
      for (const decoding::Decoded& one : facts.routine.instructions) code.verbatim(one.bits);
      code.place(probed);
    }
    code.load_constant(machine::kStackPointer, 4, kParameterBank,
                       machine::stack_top_field(kernel_.sm));
    code.settle();
    if (is_probed) return;
    const std::optional<Word> first = machine::moved(words[0], 0, code.here(), kernel_.sm);
    if (!first) throw Error("its first instruction cannot run at another address");
    moves[0] = code.verbatim(*first);
    code.branch_to(kWordSize);
  }

  cubin_edit::CubinEditor& editor_;
  Patch patch_;
  std::optional<decoding::Kernel> redirected_;
  const decoding::Kernel& kernel_;
  std::span<const Site> sites_;
  uint32_t first_site_;
  RegisterBudget budget_;
  bool breaks_;
  std::optional<uint8_t> free_barrier_;
  std::vector<added_dwarf::AddedCode> added_;
  unsigned register_end_ = 0;
  uint32_t stack_bytes_ = 0;
};

}  // namespace

Patch patch_kernel(cubin_edit::CubinEditor& editor, const decoding::Kernel& kernel,
                   std::span<const Site> sites, uint32_t first_site) {
  if (!machine::can_encode(kernel.sm)) {
    throw Error("probes need sm_75 to sm_121, and its code is for sm_" + std::to_string(kernel.sm));
  }
  if (first_site + sites.size() > probe_log::kMostSites) {
    throw Error("the run has more sites than the log can tell apart");
  }
  return KernelPatcher(editor, kernel, sites, first_site).patch();
}

}  // namespace cudatap::patching
