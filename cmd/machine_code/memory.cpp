// Loads, stores and atomics, in the forms that take no descriptor.
#include <bit>
#include <stdexcept>

#include "cmd/machine_code/encoding.h"

namespace cudatap::machine {
namespace {

using computation::Space;

constexpr Field kAccessSize{73, 3};
// Bits 84 to 86 choose the cache's policy, and 1 is the usual one.
constexpr uint64_t kUsualEviction = 0x100000;

unsigned registers_for(uint32_t size) {
  return (size + 3) / 4;
}

// Bytes and halves are extended with zeros.
uint64_t size_code(uint32_t size) {
  if (!std::has_single_bit(size) || size > 16) throw std::logic_error("no access has this size");
  constexpr uint8_t kCodes[] = {0, 2, 4, 5, 6};
  return kCodes[std::countr_zero(size)];
}

// Bits 77 to 80. Turing has a scope and a strength there, and later chips one list of both.
uint64_t coherence_code(Coherence coherence, unsigned sm) {
  constexpr uint8_t kTuring[] = {0x7, 0xa, 0xb};
  constexpr uint8_t kLater[] = {0x0, 0x7, 0xa};
  return (sm < 80 ? kTuring : kLater)[static_cast<size_t>(coherence)];
}

Encoding access(uint16_t opcode, Address at, Coherence coherence, unsigned sm) {
  if (at.offset < -(1 << 23) || at.offset >= 1 << 23) {
    throw std::logic_error("an address's offset has over 24 bits");
  }
  const bool is_wide = at.space == Space::generic || at.space == Space::global;
  Encoding encoding(opcode, at.space == Space::shared ? 0 : kUsualEviction, Timing::late);
  encoding.source(Encoding::kA, at.base, is_wide ? 2 : 1)
      .set(at.space == Space::generic ? Field{32, 32} : Field{40, 24},
           static_cast<uint64_t>(at.offset));
  if (is_wide) encoding.flag(72, true).set({77, 4}, coherence_code(coherence, sm));
  return encoding;
}

}  // namespace

void Assembler::load_constant(Register to, uint32_t size, uint8_t bank, uint32_t offset,
                              Register index) {
  if (bank == kParameterBank && index == kZero && offset - redirection_.first < sizeof(uint64_t)) {
    offset += redirection_.second - redirection_.first;
  }
  emit(Encoding(0xb82, 0, Timing::late)
           .result(to, registers_for(size))
           .source(Encoding::kA, index)
           .set({38, 16}, offset)
           .set({54, 5}, bank)
           .set(kAccessSize, size_code(size)));
}

void Assembler::load(Register to, uint32_t size, Address from, Coherence coherence) {
  // LD, LDG, LDS and LDL
  constexpr uint16_t kOpcodes[] = {0x980, 0x381, 0x984, 0x983};
  Encoding encoding = access(kOpcodes[static_cast<size_t>(from.space)], from, coherence, sm());
  if (from.space == Space::global) encoding.result(kTrue);
  emit(encoding.result(to, registers_for(size)).set(kAccessSize, size_code(size)));
}

void Assembler::store(Address to, uint32_t size, Register from, Coherence coherence) {
  // ST, STG, STS and STL
  constexpr uint16_t kOpcodes[] = {0x385, 0x386, 0x388, 0x387};
  const unsigned place = to.space == Space::generic ? Encoding::kC : Encoding::kB;
  emit(access(kOpcodes[static_cast<size_t>(to.space)], to, coherence, sm())
           .source(place, from, registers_for(size))
           .set(kAccessSize, size_code(size)));
}

void Assembler::atomic(Atomic operation, Register old, uint32_t size, Address at,
                       Register operand) {
  if (at.space != Space::global) throw std::logic_error("an atomic is not in global memory");
  emit(access(0x3a8, at, Coherence::device, sm())
           .result(old, registers_for(size))
           .result(kTrue)
           .source(Encoding::kB, operand, registers_for(size))
           .set(kAccessSize, size == 8 ? 2 : 0)
           .set({87, 4}, static_cast<uint8_t>(operation)));
}

}  // namespace cudatap::machine
