#include "cmd/traces/access.h"

#include "cmd/decoding/bytes_moved.h"
#include "cmd/sass/statement.h"

namespace cudatap::traces {
namespace {

std::optional<AccessKind> access_kind_of(std::string_view stem) {
  if (sass::is_among(" LDG LD LDS LDL ", stem)) return AccessKind::load;
  if (sass::is_among(" STG ST STS STL ", stem)) return AccessKind::store;
  if (sass::is_among(" ATOMG ATOM ATOMS REDG RED ", stem)) return AccessKind::atomic;
  return std::nullopt;
}

}  // namespace

std::optional<Access> access_of(const Code& code, const Trace& trace, const Step& step) {
  using Kind = decoding::Operand::Kind;
  const decoding::Decoded& instruction = code[step.site].instruction;
  const std::optional<AccessKind> kind = access_kind_of(instruction.stem);
  if (!kind || !step.is_executed) return std::nullopt;
  Access access{.kind = *kind, .address_operand = kNone};
  for (uint32_t index = 0; index < instruction.operands.size(); ++index) {
    const decoding::Operand& operand = instruction.operands[index];
    if (operand.kind == Kind::address) {
      access.address_operand = index;
      access.space = operand.space;
    } else if (operand.shape.kind == run::TypeKind::boolean) {
      continue;
    } else if (*kind == AccessKind::load ? operand.is_result : access.address_operand != kNone) {
      // Of two, a compare-and-swap stores the second. Others have 256 bits in two groups.
      if (access.data_operand == kNone || *kind == AccessKind::atomic) access.data_operand = index;
    }
  }
  if (access.address_operand == kNone) return std::nullopt;
  const std::span<const uint32_t> address = trace.operand(step, access.address_operand);
  if (address.empty()) return std::nullopt;
  access.address = number_of(address);
  access.size = decoding::bytes_moved(decoding::Spelling(instruction.opcode));
  if (access.data_operand != kNone) {
    const size_t logged = trace.operand(step, access.data_operand).size_bytes();
    access.size = std::min(access.size, static_cast<uint32_t>(logged));
  }
  return access.size > 0 ? std::optional(access) : std::nullopt;
}

uint64_t data_of(const Access& access, const Trace& trace, const Step& step, uint64_t from,
                 uint32_t size) {
  uint64_t bits = 0;
  if (access.data_operand == kNone) return bits;
  const Bytes data = std::as_bytes(trace.operand(step, access.data_operand));
  for (uint32_t byte = 0; byte < size && access.covers(from + byte); ++byte) {
    bits |= std::to_integer<uint64_t>(data[from + byte - access.address]) << 8 * byte;
  }
  return bits;
}

}  // namespace cudatap::traces
