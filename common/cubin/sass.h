// Decodes the constant operands and the calls of 128-bit machine instructions (sm_70 and later).
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace cudatap {

constexpr unsigned kParameterBank = 0;  // The driver's fields, then the parameters
constexpr unsigned kLiteralBank = 2;    // The compiler's numbers and jump tables
constexpr unsigned kVariableBank = 3;   // __constant__ variables
constexpr unsigned kAddressBank = 4;    // 8-byte slots that the loader fills with addresses

constexpr uint32_t kWidestConstantLoad = 32;

struct Instruction {
  uint64_t low;
  uint64_t high;
};

struct FieldRange {
  uint32_t begin;
  uint32_t end;
};

// What differs between the architectures whose machine code is known.
struct Architecture {
  // Where bank 0 holds the 8-byte generic address of the __constant__ variables.
  uint32_t constant_space_field;
  // Whether arithmetic can take c[bank][offset] as an operand. Where not, only loads can.
  bool inline_constants;
  // The driver's fields in bank 0 that are known not to hold an address of that bank.
  std::span<const FieldRange> plain_fields;
};

// Empty where the encoding has not been checked against nvdisasm.
std::optional<Architecture> known_architecture(unsigned sm);

// c[bank][index + offset]
struct ConstantOperand {
  std::optional<unsigned> bank;  // Empty where a register chooses it
  uint32_t offset = 0;
  uint32_t size = 0;  // Of a load. An inline operand counts as 4, though it may be an aligned 8.
  bool indexed = false;
};

std::optional<ConstantOperand> constant_operand(Instruction instruction,
                                                const Architecture& architecture);

// The operand with all the bytes that `instruction` may read through it.
ConstantOperand as_read(Instruction instruction, ConstantOperand operand);

// The same instruction, with another offset in its constant operand. It must be under 2^15.
Instruction with_constant_offset(Instruction instruction, uint32_t offset);

// Whether it calls or jumps to an absolute address, or calls through a register or a constant.
// All other control flow stays in the section, or returns to a caller.
bool may_leave_section(Instruction instruction);

// For such an instruction: whether an immediate is all of its target, so a relocation can name it.
bool has_immediate_target(Instruction instruction);

// TEX, TLD, SULD and their kin.
bool uses_texture_or_surface(Instruction instruction);

// The register that indexes an LDC.
std::optional<unsigned> index_register(Instruction instruction);

// Whether `call` goes to the address in the register that `load` fills.
bool calls_what_is_loaded(Instruction call, Instruction load);

// MOV Rd, value
struct ImmediateMove {
  unsigned destination;
  uint32_t value;
};

std::optional<ImmediateMove> immediate_move(Instruction instruction);
Instruction without_immediate(Instruction instruction);

}  // namespace cudatap
