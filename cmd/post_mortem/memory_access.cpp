#include "cmd/post_mortem/memory_access.h"

#include <cstring>

#include "cmd/decoding/bytes_moved.h"

namespace cudatap::post_mortem {
namespace {

// LDSM and STSM take the address of a matrix's row.
uint32_t access_size(const decoding::Spelling& spelling) {
  return spelling.stem.ends_with("SM") ? 16 : decoding::bytes_moved(spelling);
}

Register part_of(const decoding::Operand::Term& term, uint8_t index) {
  return {term.registers.file, static_cast<uint8_t>(term.registers.first + index)};
}

}  // namespace

// LDGSTS has one in shared memory, and then one in global memory.
const decoding::Operand* address_in(const decoding::Decoded& code, std::string_view kind) {
  // The operands of bulk copies are descriptors and barriers, not what they copy.
  if (code.stem.starts_with('U') || code.stem == "SYNCS") return nullptr;
  const decoding::Operand* found = nullptr;
  for (const decoding::Operand& operand : code.operands) {
    if (operand.kind != decoding::Operand::Kind::address || operand.unavailable != nullptr)
      continue;
    if (found == nullptr || kind != "out_of_range_address") found = &operand;
  }
  return found;
}

bool has_narrow_address(const decoding::Operand& operand) {
  return operand.space == computation::Space::shared || operand.space == computation::Space::local;
}

std::optional<uint64_t> address_from(const decoding::Operand& operand,
                                     const std::function<Word(Register)>& value_of) {
  auto sum = static_cast<uint64_t>(operand.offset);
  for (const decoding::Operand::Term& term : operand.terms) {
    for (uint8_t i = 0; i < term.registers.count && i < 2; ++i) {
      const Word word = value_of(part_of(term, i));
      if (!word) return std::nullopt;
      sum += (uint64_t{*word} << 32 * i) * term.scale;
    }
  }
  return has_narrow_address(operand) ? static_cast<uint32_t>(sum) : sum;
}

run::FaultedAccess describe_access(const decoding::Decoded& code, const decoding::Operand& operand,
                                   Rewind& rewind, const Sources& sources, uint64_t parameter_base,
                                   size_t parameter_bytes) {
  constexpr auto kSpaces = std::to_array({"generic", "global", "shared", "local"});
  run::FaultedAccess access{.space = kSpaces.at(static_cast<size_t>(operand.space)),
                            .size = access_size(decoding::Spelling(code.listed.text)),
                            .writes = !code.stem.starts_with("LD") ||
                                      (code.stem == "LDGSTS" && has_narrow_address(operand)),
                            .may_be_later = rewind.may_have_repeated()};
  std::vector<Register> registers;
  for (const decoding::Operand::Term& term : operand.terms) {
    for (uint8_t i = 0; i < term.registers.count; ++i) registers.push_back(part_of(term, i));
  }
  for (const uint32_t offset : rewind.origins(registers, sources)) {
    if (offset - parameter_base < parameter_bytes) {
      access.from_params.push_back(static_cast<uint32_t>(offset - parameter_base));
    }
  }
  return access;
}

Word word_at(Bytes bytes, uint64_t offset) {
  uint32_t word = 0;
  if (offset > bytes.size() || bytes.size() - offset < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

Word launch_size_at(unsigned sm, uint32_t offset, const run::Dimensions& grid,
                    const run::Dimensions& block) {
  const uint32_t size = (offset - (sm < 100 ? 0 : 0x360)) / 4;
  if (size >= 6 || offset % 4 != 0) return std::nullopt;
  return size < 3 ? block[size] : grid[size - 3];
}

}  // namespace cudatap::post_mortem
