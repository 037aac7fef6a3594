#include "common/cubin/sass.h"

#include <algorithm>
#include <array>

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
constexpr Field kLdcMode{78, 2};         // .IL, .IS and .ISL let the index carry into the bank
constexpr Field kConvertedWidth{84, 2};  // 1 << it is the size of the source
constexpr Field kUsesUniformRegister{91, 1};

constexpr uint32_t kFormConstantC = 3;
constexpr uint32_t kFormImmediateB = 4;
constexpr uint32_t kFormConstantB = 5;
constexpr uint32_t kZeroRegister = 255;
constexpr uint32_t kOffsetMask = 0xffff;  // A bank has 64 KB, and offsets wrap

constexpr uint32_t kLdc = 0xb82;
constexpr uint32_t kUldc = 0xab9;
constexpr uint32_t kUldcIndexed = 0xabb;
constexpr uint32_t kLdcu = 0x7ac;
constexpr uint32_t kLdcu256 = 0xdac;
// These read cx[URn][...]. With kLdcu256, they are the constant loads outside forms 3 and 5.
constexpr uint32_t kLdcAnyBank = 0x582;
constexpr uint32_t kLdcu256AnyBank = 0x5ac;
// These are of form 3 or 5, and have no constant operand. The last three only from sm_100.
constexpr uint32_t kBar = 0xb1d;
constexpr uint32_t kSel64 = 0x607;
constexpr uint32_t kF2fpRegister = 0x63e;
constexpr uint32_t kF2fpImmediate = 0xa3e;
constexpr uint32_t kMovImmediate = 0x802;
constexpr uint32_t kImadImmediateC = 0x424;

// Operations, in any form.
constexpr uint32_t kCallAbsolute = 0x143;
constexpr uint32_t kCallRelative = 0x144;
constexpr uint32_t kJmp = 0x14a;
constexpr uint32_t kJmx = 0x14c;
constexpr uint32_t kJmxu = 0x159;

// Their constant operand is one word: MOV to BMSK; FMUL, FADD, FFMA, IMAD and IDP; the operations
// on halves, the packing conversions and those that sm_90 added; FLO to POPC.
constexpr uint32_t kWordOperations[] = {
    0x002, 0x003, 0x004, 0x007, 0x008, 0x009, 0x00a, 0x00b, 0x00c, 0x010, 0x011, 0x012, 0x013,
    0x014, 0x015, 0x016, 0x017, 0x019, 0x01a, 0x01b, 0x020, 0x021, 0x023, 0x024, 0x026, 0x030,
    0x031, 0x032, 0x033, 0x034, 0x035, 0x036, 0x038, 0x039, 0x03e, 0x040, 0x043, 0x045, 0x046,
    0x048, 0x100, 0x101, 0x102, 0x104, 0x105, 0x106, 0x107, 0x108, 0x109};
// These two have a factor of one word, and an addend of two.
constexpr uint32_t kImadWide = 0x025;
constexpr uint32_t kImadHigh = 0x027;
// F2F, F2I, I2F and FRND, with 64 bits on either side.
constexpr uint32_t kFirstWideConversion = 0x110;
constexpr uint32_t kLastWideConversion = 0x113;

// cmd/banks/driver_fields.cpp names these.
constexpr FieldRange kPlainFromTuring[] = {{0x0, 0x38},    {0x50, 0x58},   {0x88, 0x108},
                                           {0x10c, 0x110}, {0x114, 0x128}, {0x130, 0x138}};
constexpr FieldRange kPlainOnHopper[] = {{0x0, 0x38},    {0x40, 0xc0},   {0xd0, 0xd8},
                                         {0x10c, 0x110}, {0x114, 0x118}, {0x13c, 0x168},
                                         {0x188, 0x18c}, {0x190, 0x198}, {0x208, 0x210}};
constexpr FieldRange kPlainOnBlackwell[] = {{0xd0, 0x110},  {0x120, 0x128}, {0x140, 0x148},
                                            {0x16c, 0x170}, {0x250, 0x2d4}, {0x2e8, 0x2f0},
                                            {0x2f8, 0x300}, {0x358, 0x380}};

bool is_load(Instruction instruction) {
  constexpr uint32_t kLoads[] = {kLdc,     kUldc,       kUldcIndexed,   kLdcu,
                                 kLdcu256, kLdcAnyBank, kLdcu256AnyBank};
  return std::ranges::count(kLoads, kOpcode.of(instruction)) != 0;
}

bool reads_one_word(Instruction instruction) {
  const uint32_t operation = kOperation.of(instruction);
  if (operation == kImadWide || operation == kImadHigh) {
    return kForm.of(instruction) == kFormConstantB;
  }
  if (operation >= kFirstWideConversion && operation <= kLastWideConversion) {
    return (1U << kConvertedWidth.of(instruction)) <= sizeof(uint32_t);
  }
  return std::ranges::binary_search(kWordOperations, operation);
}

uint32_t load_size(Instruction instruction) {
  constexpr uint32_t kSizes[] = {1, 1, 2, 2, 4, 8, 16, kWidestConstantLoad};
  return kSizes[kLoadWidth.of(instruction)];
}

// An opcode that nobody has seen is taken to have a constant operand if its form says so.
bool has_constant_form(Instruction instruction, const Architecture& architecture) {
  const uint32_t form = kForm.of(instruction);
  const uint32_t opcode = kOpcode.of(instruction);
  if ((form != kFormConstantB && form != kFormConstantC) || opcode == kBar) return false;
  return architecture.inline_constants ||
         (opcode != kSel64 && opcode != kF2fpRegister && opcode != kF2fpImmediate);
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
      return Architecture{0x50, true, kPlainFromTuring};
    case 90:
      return Architecture{0xd0, true, kPlainOnHopper};
    case 100:
    case 103:
    case 110:
    case 120:
    case 121:
      return Architecture{0x120, false, kPlainOnBlackwell};
    default:
      return std::nullopt;
  }
}

std::optional<ConstantOperand> constant_operand(Instruction instruction,
                                                const Architecture& architecture) {
  const uint32_t opcode = kOpcode.of(instruction);
  if (opcode == kLdcAnyBank || opcode == kLdcu256AnyBank) return ConstantOperand{.indexed = true};
  if (opcode == kLdcu || opcode == kLdcu256) {
    return ConstantOperand{
        .bank = kBank.of(instruction),
        .offset = kLdcuOffset.of(instruction) & kOffsetMask,
        .size = opcode == kLdcu256 ? kWidestConstantLoad : load_size(instruction),
        .indexed = kSourceA.of(instruction) != kZeroRegister};
  }
  if (!has_constant_form(instruction, architecture)) return std::nullopt;

  ConstantOperand operand{kBank.of(instruction), kOffset.of(instruction), sizeof(uint32_t)};
  if (opcode == kLdc || opcode == kUldc || opcode == kUldcIndexed)
    operand.size = load_size(instruction);
  if (opcode == kUldcIndexed) {
    operand.indexed = true;
  } else if (kUsesUniformRegister.of(instruction) != 0) {
    operand.bank.reset();
  }
  if (opcode == kLdc) {
    operand.indexed = kSourceA.of(instruction) != kZeroRegister;
    if (kLdcMode.of(instruction) != 0) operand.bank.reset();
  }
  return operand;
}

// An operation that is not known to read one word is taken to read the aligned two.
ConstantOperand as_read(Instruction instruction, ConstantOperand operand) {
  if (is_load(instruction)) return operand;
  operand.offset -= operand.offset % operand.size;
  if (!reads_one_word(instruction) && operand.offset % sizeof(uint64_t) == 0) {
    operand.size = sizeof(uint64_t);
  }
  return operand;
}

Instruction with_constant_offset(Instruction instruction, uint32_t offset) {
  const uint32_t opcode = kOpcode.of(instruction);
  const Field field = opcode == kLdcu || opcode == kLdcu256 ? kLdcuOffset : kOffset;
  instruction = field.cleared(instruction);
  instruction.low |= uint64_t{offset} << field.first;
  return instruction;
}

bool may_leave_section(Instruction instruction) {
  const uint32_t operation = kOperation.of(instruction);
  if (operation == kCallRelative) return !has_immediate_target(instruction);
  return operation == kCallAbsolute || operation == kJmp || operation == kJmx || operation == kJmxu;
}

bool has_immediate_target(Instruction instruction) {
  return kForm.of(instruction) == kFormImmediateB && kUsesUniformRegister.of(instruction) == 0 &&
         kOperation.of(instruction) != kJmx;
}

bool uses_texture_or_surface(Instruction instruction) {
  // TEX, TLD4, TLD, TXD and TXQ; SULD, SUST and SURED. Up to sm_89, a handle in a register takes
  // the next number.
  constexpr std::array<uint32_t, 17> kOperations = {0x160, 0x161, 0x163, 0x164, 0x166, 0x167,
                                                    0x16c, 0x16d, 0x16f, 0x170, 0x199, 0x19a,
                                                    0x19b, 0x19c, 0x19d, 0x19e, 0x19f};
  return std::ranges::count(kOperations, kOperation.of(instruction)) != 0;
}

std::optional<unsigned> index_register(Instruction instruction) {
  if (kOpcode.of(instruction) != kLdc || kSourceA.of(instruction) == kZeroRegister) {
    return std::nullopt;
  }
  return kSourceA.of(instruction);
}

bool calls_what_is_loaded(Instruction call, Instruction load) {
  return kOperation.of(call) == kCallAbsolute && kSourceA.of(call) == kDestination.of(load);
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
