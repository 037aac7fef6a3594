#include "common/cubin/sass.h"

namespace cudatap {
namespace {

// Bits of an instruction. None of these straddles its two words.
struct Field {
  unsigned first;
  unsigned width;

  uint64_t mask() const { return ((uint64_t{1} << width) - 1) << (first % 64); }
  uint32_t of(Instruction instruction) const {
    const uint64_t word = first < 64 ? instruction.low : instruction.high;
    return static_cast<uint32_t>((word & mask()) >> (first % 64));
  }
  Instruction cleared(Instruction instruction) const {
    (first < 64 ? instruction.low : instruction.high) &= ~mask();
    return instruction;
  }
};

constexpr Field kOpcode{0, 12};
constexpr Field kOperation{0, 9};
constexpr Field kForm{9, 3};
constexpr Field kDestination{16, 8};
constexpr Field kSourceA{24, 8};
constexpr Field kImmediate{32, 32};
constexpr Field kOffset{38, 16};
constexpr Field kLdcuOffset{37, 17};
constexpr Field kBank{54, 5};
constexpr Field kSourceC{64, 8};
constexpr Field kLoadWidth{73, 3};
constexpr Field kLdcMode{78, 2};  // .IL, .IS and .ISL let the index carry into the bank
constexpr Field kUsesUniformRegister{91, 1};

constexpr uint32_t kFormConstantC = 3;
constexpr uint32_t kFormConstantB = 5;
constexpr uint32_t kZeroRegister = 255;

constexpr uint32_t kLdc = 0xb82;
constexpr uint32_t kUldc = 0xab9;
constexpr uint32_t kLdcu = 0x7ac;
constexpr uint32_t kMovImmediate = 0x802;
constexpr uint32_t kImadImmediateC = 0x424;
constexpr uint32_t kCallRelativeImmediate = 0x944;

constexpr uint32_t kCallAbsolute = 0x143;
constexpr uint32_t kCallRelative = 0x144;
constexpr uint32_t kJmp = 0x14a;
constexpr uint32_t kJmx = 0x14c;

uint32_t load_size(Instruction instruction) {
  constexpr uint32_t kSizes[] = {1, 1, 2, 2, 4, 8, 16, 32};
  return kSizes[kLoadWidth.of(instruction)];
}

}  // namespace

std::optional<Architecture> known_architecture(unsigned sm) {
  switch (sm) {
    case 75:
    case 80:
    case 86:
    case 87:
    case 88:
    case 89:
      return Architecture{.constant_space_field = 0x50};
    case 90:
      return Architecture{.constant_space_field = 0xd0};
    case 100:
    case 103:
    case 110:
    case 120:
    case 121:
      return Architecture{.constant_space_field = 0x120};
    default:
      return std::nullopt;
  }
}

std::optional<ConstantOperand> constant_operand(Instruction instruction) {
  const uint32_t opcode = kOpcode.of(instruction);
  const uint32_t form = kForm.of(instruction);
  if (form != kFormConstantB && form != kFormConstantC) return std::nullopt;
  ConstantOperand operand{kBank.of(instruction), kOffset.of(instruction), 4};
  if (opcode == kLdcu) {
    operand.offset = kLdcuOffset.of(instruction) & 0xffff;
    operand.size = load_size(instruction);
    operand.indexed = kSourceA.of(instruction) != kZeroRegister;
    return operand;
  }
  if (opcode == kLdc || opcode == kUldc) operand.size = load_size(instruction);
  if (opcode == kLdc) {
    operand.indexed = kSourceA.of(instruction) != kZeroRegister;
    if (kLdcMode.of(instruction) != 0) operand.bank.reset();
  }
  if (kUsesUniformRegister.of(instruction) != 0) operand.bank.reset();
  return operand;
}

Instruction without_constant_offset(Instruction instruction) {
  return (kOpcode.of(instruction) == kLdcu ? kLdcuOffset : kOffset).cleared(instruction);
}

bool may_leave_section(Instruction instruction) {
  const uint32_t operation = kOperation.of(instruction);
  if (operation == kCallRelative) {
    return kOpcode.of(instruction) != kCallRelativeImmediate ||
           kUsesUniformRegister.of(instruction) != 0;
  }
  return operation == kCallAbsolute || operation == kJmp || operation == kJmx;
}

std::optional<unsigned> index_register(Instruction instruction) {
  if (kOpcode.of(instruction) != kLdc || kSourceA.of(instruction) == kZeroRegister) {
    return std::nullopt;
  }
  return kSourceA.of(instruction);
}

std::optional<ImmediateMove> immediate_move(Instruction instruction) {
  const uint32_t opcode = kOpcode.of(instruction);
  // IMAD.MOV.U32 Rd, RZ, RZ, value
  const bool imad_move = opcode == kImadImmediateC && kSourceA.of(instruction) == kZeroRegister &&
                         kSourceC.of(instruction) == kZeroRegister;
  if (opcode != kMovImmediate && !imad_move) return std::nullopt;
  return ImmediateMove{kDestination.of(instruction), kImmediate.of(instruction)};
}

Instruction without_immediate(Instruction instruction) {
  return kImmediate.cleared(instruction);
}

}  // namespace cudatap
