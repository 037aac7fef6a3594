#include "common/cubin/reach.h"

#include <algorithm>
#include <unordered_set>

#include "common/base/checked_reader.h"
#include "common/cubin/nv_info.h"
#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

// How far before an LDC the MOV that sets its index is looked for, in instructions.
constexpr size_t kIndexSearchDistance = 256;

class Walk {
 public:
  explicit Walk(const Cubin& cubin)
      : cubin_(cubin), elf_(cubin.elf()), budget_(kVisitsPerByte * elf_.file_size()) {}

  void add(uint32_t symbol) {
    if (seen_symbols_.insert(symbol).second) reach_.symbols.push_back(symbol);
  }

  void add(std::span<const Relocation> relocations) {
    spend(relocations.size());
    // Symbol 0 is no symbol: the addend is the whole value.
    for (const Relocation& relocation : relocations) {
      if (relocation.symbol != 0) add(relocation.symbol);
    }
  }

  Reach finish() {
    follow_symbols();
    // The call graph repeats the relocations, in an order of its own, so it comes after them.
    for (size_t next = 0; next < reach_.symbols.size(); ++next) {
      const auto& callees = cubin_.call_graph().callees;
      if (const auto found = callees.find(reach_.symbols[next]); found != callees.end()) {
        for (const uint32_t callee : found->second) add(callee);
      }
      follow_symbols();
    }
    if (reach_.calls_through_pointer) {
      std::vector<uint32_t> targets = cubin_.call_graph().address_taken;
      std::ranges::sort(targets, {}, [this](uint32_t index) { return elf_.symbol(index).name; });
      for (const uint32_t target : targets) add(target);
      follow_symbols();
    }
    return std::move(reach_);
  }

 private:
  void follow_symbols() {
    while (followed_ < reach_.symbols.size()) {
      const Symbol& symbol = elf_.symbol(reach_.symbols[followed_++]);
      if (!elf_.section(symbol.section).is_code()) {
        if (is_literal(symbol.name)) spend(cubin_.initial_bytes(symbol).size());  // It gets hashed
        add(cubin_.addresses_in(symbol));
      } else if (seen_sections_.insert(symbol.section).second) {
        reach_.routines.push_back(read_routine(symbol.section));
      }
    }
  }

  Routine read_routine(uint32_t section) {
    Routine routine{section, elf_.section(section).bytes, elf_.relocations(section)};
    if (const auto bank = cubin_.literal_bank(section)) {
      routine.literals = elf_.section(*bank).bytes;
      routine.literal_relocations = elf_.relocations(*bank);
    }
    spend(routine.code.size() + routine.literals.size());
    add(routine.relocations);
    add(routine.literal_relocations);
    if (const auto architecture = known_architecture(elf_.sm())) decode(routine, *architecture);
    return routine;
  }

  void decode(Routine& routine, const Architecture& architecture) {
    const Bytes info = cubin_.function_info(routine.section);
    spend(info.size());
    const std::vector<uint32_t> system_calls = system_call_offsets(info);
    CheckedReader reader(routine.code, "the cubin's machine code");
    for (size_t index = 0; reader.remaining() > 0; ++index) {
      const auto instruction = reader.next<Instruction>();
      if (const auto operand = constant_operand(instruction, architecture)) {
        routine.constant_operands.push_back({index, *operand});
        if (operand->bank == kAddressBank && operand->indexed) {
          reach_.indexes_address_bank = true;
        } else if (operand->bank == kAddressBank) {
          add(cubin_.address_slots(operand->offset, operand->size));
        }
      }
      if (!may_leave_section(instruction)) continue;
      const bool named = has_immediate_target(instruction) && routine.is_relocated(index);
      if (!named && !std::ranges::binary_search(system_calls, index * sizeof(Instruction))) {
        reach_.calls_through_pointer = true;
      }
    }
  }

  // Sections of a sound file do not overlap, so its size bounds the work.
  void spend(size_t amount) {
    if (amount > budget_) throw Error("the cubin is damaged: its sections overlap");
    budget_ -= amount;
  }

  static constexpr size_t kVisitsPerByte = 2;

  const Cubin& cubin_;
  const CubinElf& elf_;
  size_t budget_;
  Reach reach_;
  size_t followed_ = 0;
  std::unordered_set<uint32_t> seen_symbols_;
  std::unordered_set<uint32_t> seen_sections_;
};

}  // namespace

bool Routine::is_relocated(size_t instruction) const {
  return std::ranges::binary_search(relocations, instruction * sizeof(Instruction), {},
                                    &Relocation::offset);
}

Instruction Routine::instruction_at(size_t index) const {
  return CheckedReader(code, "the cubin's machine code")
      .at<Instruction>(index * sizeof(Instruction));
}

std::optional<size_t> Routine::index_move(size_t load) const {
  const std::optional<unsigned> index = index_register(instruction_at(load));
  for (size_t back = 1; index && back <= std::min(load, kIndexSearchDistance); ++back) {
    const std::optional<ImmediateMove> move = immediate_move(instruction_at(load - back));
    if (move && move->destination == *index) return load - back;
  }
  return std::nullopt;
}

Reach reach_of(const Cubin& cubin, uint32_t kernel) {
  const Symbol& symbol = cubin.elf().symbol(kernel);
  const Section& section = cubin.elf().section(symbol.section);
  if (!section.is_code() || section.bytes.empty()) {
    throw Error("the cubin is damaged: " + std::string(symbol.name) + " has no code");
  }
  Walk walk(cubin);
  walk.add(kernel);
  return walk.finish();
}

Reach reach_of_address_bank(const Cubin& cubin) {
  Walk walk(cubin);
  walk.add(cubin.address_slots(0, UINT32_MAX));
  return walk.finish();
}

}  // namespace cudatap
