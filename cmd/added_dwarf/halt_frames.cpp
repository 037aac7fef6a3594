#include "cmd/added_dwarf/halt_frames.h"

#include <dwarf.h>

#include <map>

#include "cmd/debug_info/debug_sections.h"
#include "common/base/leb128.h"

namespace cudatap::added_dwarf {
namespace {

constexpr const char* kFrameTable = "the cubin's table of frames";
// ptxas writes the 64-bit format.
constexpr uint32_t kLongFormat = 0xffffffff;
constexpr uint64_t kEntryHeaderSize = 12;

// An FDE.
struct FrameEntry {
  // The offset of its CIE.
  uint64_t common = 0;
  uint64_t begin = 0;
  uint64_t size = 0;
  Bytes rules;
};

std::vector<FrameEntry> frame_entries(const SectionWriter& frames, const CubinElf& elf,
                                      uint32_t section) {
  std::map<uint64_t, uint64_t> starts;
  for (const Relocation& relocation : frames.original_relocations()) {
    if (elf.symbol(relocation.symbol).section != section) continue;
    starts[relocation.offset] = debug_info::relocated_offset(elf, frames.original(), relocation);
  }
  std::vector<FrameEntry> entries;
  uint64_t last_common = 0;
  for (CheckedReader reader(frames.original(), kFrameTable); reader.remaining() > 0;) {
    const uint64_t offset = reader.size() - reader.remaining();
    if (reader.next<uint32_t>() != kLongFormat) break;
    CheckedReader entry(reader.take(reader.next<uint64_t>()), kFrameTable);
    // Each has a CIE of its own just before it, and a device link relocates the pointer to that.
    if (entry.next<uint64_t>() == UINT64_MAX) {
      last_common = offset;
      continue;
    }
    const auto start = starts.find(offset + kEntryHeaderSize + sizeof(uint64_t));
    if (start == starts.end()) continue;
    entry.take(sizeof(uint64_t));
    entries.push_back(
        {last_common, start->second, entry.next<uint64_t>(), entry.take(entry.remaining())});
  }
  return entries;
}

uint64_t code_alignment_of(Bytes table, uint64_t common) {
  CheckedReader reader(table.subspan(common), kFrameTable);
  reader.take(kEntryHeaderSize + sizeof(uint64_t) + 1);
  reader.next_string();
  return next_unsigned(reader);
}

// Reads one rule. Returns by how many units it moves on, if that is what it does.
std::optional<uint64_t> next_frame_rule(CheckedReader& reader) {
  const auto numbers = [&](int count) {
    for (; count > 0; --count) next_unsigned(reader);
    return std::nullopt;
  };
  const auto opcode = reader.next<uint8_t>();
  switch (opcode >= DW_CFA_advance_loc ? opcode & 0xc0 : opcode) {
    case DW_CFA_advance_loc:
      return opcode & 0x3f;
    case DW_CFA_advance_loc1:
      return reader.next<uint8_t>();
    case DW_CFA_advance_loc2:
      return reader.next<uint16_t>();
    case DW_CFA_advance_loc4:
      return reader.next<uint32_t>();
    case DW_CFA_nop:
    case DW_CFA_restore:
    case DW_CFA_remember_state:
    case DW_CFA_restore_state:
      return std::nullopt;
    case DW_CFA_offset:
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
      return numbers(1);
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_register:
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
      return numbers(2);
    case DW_CFA_expression:
    case DW_CFA_val_expression:
      numbers(1);
      [[fallthrough]];
    case DW_CFA_def_cfa_expression:
      reader.take(next_unsigned(reader));
      return std::nullopt;
    default:
      throw Error(std::string(kFrameTable) + " has a rule of an unknown kind");
  }
}

// All that have come into force by `offset`.
void copy_frame_rules(SectionWriter& out, const FrameEntry& entry, uint64_t offset) {
  const uint64_t unit = code_alignment_of(out.original(), entry.common);
  CheckedReader reader(entry.rules, kFrameTable);
  for (uint64_t at = entry.begin; reader.remaining() > 0 && at <= offset;) {
    const Bytes rest = entry.rules.last(reader.remaining());
    if (const std::optional<uint64_t> step = next_frame_rule(reader)) {
      at += *step * unit;
    } else {
      out.add(rest.first(rest.size() - reader.remaining()));
    }
  }
}

}  // namespace

void write_halt_frames(SectionWriter& out, const CubinElf& elf, std::span<const Halt> halts,
                       uint32_t symbol) {
  if (halts.empty()) return;
  const std::vector<FrameEntry> entries = frame_entries(out, elf, elf.symbol(symbol).section);
  for (const Halt& halt : halts) {
    const auto entry = std::ranges::find_if(entries, [&](const FrameEntry& one) {
      return halt.of >= one.begin && halt.of - one.begin < one.size;
    });
    if (entry == entries.end()) continue;
    out.add_fixed(kLongFormat);
    const uint32_t length = out.open_length<uint64_t>();
    out.add_fixed(entry->common);
    out.add_address(symbol, halt.begin);
    out.add_fixed(uint64_t{halt.end - halt.begin});
    copy_frame_rules(out, *entry, halt.of);
    while (out.size() % sizeof(uint64_t) != 0) out.add_byte(DW_CFA_nop);
    out.close_length<uint64_t>(length);
  }
}

}  // namespace cudatap::added_dwarf
