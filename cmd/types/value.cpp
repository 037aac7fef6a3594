#include "cmd/types/value.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/types/scalar.h"
#include "cmd/types/signature.h"
#include "common/driver/result_name.h"

namespace cudatap::types {

using run_file::kAddressSize;

std::vector<Piece> pieces_of(const Variable& variable, const run_file::Bank& bank) {
  if (variable.type.encoding != Encoding::opaque) return {{0, variable.size}};
  std::vector<Piece> pieces;
  for (uint32_t at = 0; at < variable.size; at += pieces.back().size) {
    bool is_wide = false;
    if (variable.may_point_at(at)) {
      const bool low_half_is_zero = static_cast<uint32_t>(bank.word_at(variable.offset + at)) == 0;
      is_wide = variable.pointer_at(bank, at) != nullptr || variable.holds_address_at(at) ||
                (!low_half_is_zero &&
                 looks_like_double(variable.bytes_in(bank).subspan(at, kAddressSize)));
    }
    pieces.push_back({at, is_wide ? kAddressSize : std::min(kWordSize, variable.size - at)});
  }
  return pieces;
}

std::string format_piece(const run_file::Run& run, const Variable& variable,
                         const run_file::Bank& bank, Piece piece) {
  if (piece.size == kAddressSize) {
    const run_file::Pointer* pointer = variable.pointer_at(bank, piece.at);
    if (pointer != nullptr || variable.holds_address_at(piece.at)) {
      return format_address(run, bank.word_at(variable.offset + piece.at), pointer);
    }
  }
  if (variable.type.encoding == Encoding::opaque) {
    return format_untyped(variable.bytes_in(bank), piece.at, piece.size);
  }
  return format_scalar(variable.type.encoding, variable.bytes_in(bank));
}

std::string format_address(const run_file::Run& run, uint64_t address,
                           const run_file::Pointer* pointer) {
  if (address == 0) return "null";
  if (pointer == nullptr) return fmt::format("{:#x} (in no known allocation)", address);
  const run::Allocation& allocation = run.allocations[pointer->allocation];
  const uint64_t offset = run.offset_in(allocation.id, address);
  std::string remarks;
  if (!allocation.name.empty()) remarks += ", " + readable_name(allocation.name);
  if (offset == allocation.size) remarks += ", its end";
  if (pointer->freed) remarks += ", freed";
  if (pointer->freed && pointer->end_of != run_file::kNoId) {
    remarks += fmt::format(", or the end of allocation {}", pointer->end_of);
  }
  if (!remarks.empty()) remarks = fmt::format(" ({})", remarks.substr(2));
  return fmt::format("allocation {} + {:#x}{}", allocation.id, offset, remarks);
}

std::string attribute_name(const run::Attribute& attribute) {
  return attribute.name.empty() ? fmt::format("id {}", attribute.id) : attribute.name;
}

std::string format_attribute(const run_file::Run& run, const run_file::LaunchDetails& details,
                             size_t index) {
  const run::Attribute& attribute = details.attributes[index];
  std::string text;
  for (const auto& [name, value] : attribute.fields) text += fmt::format(", {} {}", name, value);
  if (attribute.address) {
    text += ", " + format_address(run, *attribute.address, details.pointer_of_attribute(index));
  }
  if (text.empty()) return attribute.name.empty() ? "value not recorded" : "set";
  return text.substr(2);
}

std::string format_dimensions(const run::Dimensions& dimensions) {
  return fmt::format("{}x{}x{}", dimensions[0], dimensions[1], dimensions[2]);
}

std::string format_result(run::Result result) {
  return result ? result_name(*result) : "never returned";
}

}  // namespace cudatap::types
