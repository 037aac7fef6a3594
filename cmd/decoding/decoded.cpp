#include "cmd/decoding/decoded.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "cmd/decoding/matching.h"
#include "cmd/decoding/opcode_table.h"
#include "cmd/sass/disassembly.h"
#include "common/base/error.h"
#include "common/cubin/cubin.h"
#include "common/cubin/find_section.h"

namespace cudatap::decoding {
namespace {

constexpr uint32_t kInstructionSize = sizeof(Instruction);
// Until any instruction can use a predicate or a uniform register.
constexpr uint8_t kCyclesToOtherFiles = 15;

void note_registers(Decoded& decoded, const Timing& timing, unsigned sm) {
  const bool is_late = timing.is_late(sm);
  decoded.is_asynchronous = timing.lateness == Lateness::asynchronous;
  decoded.latency = timing.cycles;
  for (Operand& operand : decoded.operands) {
    if (operand.kind != Operand::Kind::registers) continue;
    (operand.is_result ? decoded.writes : decoded.reads).push_back(operand.registers);
    if (operand.registers.file == computation::RegisterFile::general) {
      if (decoded.is_asynchronous) operand.unavailable = "the instruction runs asynchronously";
    } else if (operand.is_result && timing.cycles > 0) {
      decoded.latency = std::max(timing.cycles, kCyclesToOtherFiles);
    }
  }
  decoded.writes_late = is_late && !decoded.writes.empty();
  decoded.reads_late = is_late && !decoded.reads.empty();
  if (decoded.guard) decoded.reads.push_back(decoded.guard->predicate);
}

uint32_t section_named(const CubinElf& elf, std::string_view name) {
  const std::optional<uint32_t> found = find_section(elf, name);
  if (!found) throw Error("nvdisasm lists a section that the cubin lacks");
  return *found;
}

void append_function(sass::Function& function, Bytes code, unsigned sm, Routine& routine) {
  const auto end = [&routine] {
    return static_cast<uint32_t>(routine.instructions.size() * kInstructionSize);
  };
  const uint32_t begin = end();
  for (sass::Instruction& listed : function.instructions) {
    if (listed.offset != end() || code.size() < size_t{end()} + kInstructionSize) {
      throw Error(fmt::format("nvdisasm does not list the instruction at {:#x}", end()));
    }
    Instruction bits{};
    std::memcpy(&bits, code.data() + listed.offset, sizeof bits);
    routine.instructions.push_back(decode_instruction(std::move(listed), bits, sm));
  }
  routine.functions.push_back({std::move(function.name), begin, end()});
}

bool branches_to_itself(const Decoded& decoded) {
  return std::ranges::any_of(decoded.listed.labels, [&decoded](const std::string& label) {
    return decoded.listed.text == "BRA `(" + label + ")";
  });
}

size_t count_reachable(const std::vector<Decoded>& instructions) {
  size_t count = instructions.size();
  while (count > 0 && instructions[count - 1].stem == "NOP") --count;
  return count > 1 && branches_to_itself(instructions[count - 1]) ? count - 1 : count;
}

}  // namespace

Decoded decode_instruction(sass::Instruction listed, Instruction bits, unsigned sm) {
  Decoded decoded{.listed = std::move(listed), .bits = bits};
  const Spelling spelling(decoded.listed.text);
  decoded.opcode = spelling.opcode;
  decoded.stem = spelling.stem;
  const OpcodeForm* form = spelling.is_complete ? form_of(spelling) : nullptr;
  if (form == nullptr) return decoded;
  auto operands = match_operands(spelling, form->signature, bits, sm);
  if (!operands) return decoded;
  decoded.is_understood = true;
  decoded.operands = std::move(*operands);
  if (const auto& guard = spelling.guard) {
    if (guard->number) decoded.guard = Guard{{guard->file, *guard->number}, guard->is_negated};
    decoded.never_runs = !guard->number && guard->is_negated;
  }
  note_registers(decoded, form->timing, sm);
  return decoded;
}

Kernel decode_kernel(Bytes cubin, const std::string& name) {
  const Cubin index(cubin);
  const CubinElf& elf = index.elf();
  Kernel kernel{.name = name, .sm = elf.sm()};
  if (!known_architecture(kernel.sm)) {
    throw Error(fmt::format("its code is for sm_{}, and probes know sm_75 to sm_121", kernel.sm));
  }
  for (sass::Function& function : sass::list_kernel(cubin, index, name)) {
    const uint32_t section = section_named(elf, function.section);
    if (kernel.routines.empty() || kernel.routines.back().section != section) {
      kernel.routines.push_back({.section = section});
      kernel.routines.back().instructions.reserve(elf.section(section).bytes.size() /
                                                  kInstructionSize);
    }
    append_function(function, elf.section(section).bytes, kernel.sm, kernel.routines.back());
  }
  for (Routine& routine : kernel.routines) {
    const size_t listed = routine.instructions.size() * kInstructionSize;
    if (listed != elf.section(routine.section).bytes.size()) {
      throw Error(fmt::format("nvdisasm does not list the instruction at {:#x}", listed));
    }
    routine.reachable = count_reachable(routine.instructions);
  }
  return kernel;
}

}  // namespace cudatap::decoding
