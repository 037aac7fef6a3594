#include "cmd/debug_info/line_program.h"

#include <dwarf.h>

#include <map>

#include "cmd/debug_info/debug_sections.h"
#include "common/base/leb128.h"

namespace cudatap::debug_info {
namespace {

constexpr const char* kLineTable = "the cubin's line table";

struct LineHeader {
  Bytes bytes;
  uint8_t address_step = 1;
  int8_t line_base = 0;
  uint8_t line_range = 1;
  uint8_t opcode_base = 1;
  Bytes operand_counts;
  std::vector<std::string_view> files;
};

LineHeader next_line_header(CheckedReader& unit) {
  const auto version = unit.at<uint16_t>(0);
  LineHeader header{.bytes = unit.take(uint64_t{6} + unit.at<uint32_t>(2))};
  CheckedReader reader(header.bytes.subspan(6), kLineTable);
  header.address_step = reader.next<uint8_t>();
  reader.take(version == 4 ? 2 : 1);
  header.line_base = reader.next<int8_t>();
  header.line_range = reader.next<uint8_t>();
  header.opcode_base = reader.next<uint8_t>();
  if (version < 2 || version > 4 || header.line_range == 0 || header.opcode_base == 0) {
    throw Error(std::string(kLineTable) + " is damaged, or of an unknown version");
  }
  header.operand_counts = reader.take(header.opcode_base - 1U);
  while (!reader.next_string().empty()) continue;  // The folders
  for (std::string_view name; !(name = reader.next_string()).empty();) {
    header.files.push_back(name);
    for (int field = 0; field < 3; ++field) next_unsigned(reader);
  }
  return header;
}

// Runs the programs of one section's tables.
class LineMachine {
 public:
  LineMachine(const CubinElf& elf, uint32_t table, uint32_t code_section)
      : content_(elf.section(table).bytes) {
    for (const Relocation& relocation : elf.relocations(table)) {
      if (relocation.type != kCodeRelocation) continue;
      if (elf.symbol(relocation.symbol).section != code_section) continue;
      starts_[relocation.offset] = relocated_offset(elf, content_, relocation);
    }
  }

  std::vector<LineSequence> run() && {
    for (CheckedReader reader(content_, kLineTable); reader.remaining() > 0;) {
      const Bytes bytes = reader.take(reader.next<uint32_t>());
      if (bytes.empty()) continue;
      CheckedReader unit(bytes, kLineTable);
      header_ = next_line_header(unit);
      while (unit.remaining() > 0) step(unit);
    }
    return std::move(sequences_);
  }

 private:
  void advance(uint64_t steps) {
    row_.offset += static_cast<uint32_t>(steps * header_.address_step);
  }

  void emit() {
    if (is_wanted_) rows_.push_back(row_);
  }

  void step(CheckedReader& unit) {
    const auto opcode = unit.next<uint8_t>();
    if (opcode >= header_.opcode_base) {
      const int special = opcode - header_.opcode_base;
      advance(special / header_.line_range);
      row_.line += header_.line_base + special % header_.line_range;
      emit();
    } else if (opcode == 0) {
      extended(unit.take(next_unsigned(unit)));
    } else {
      standard(opcode, unit);
    }
  }

  void standard(uint8_t opcode, CheckedReader& unit) {
    if (opcode == DW_LNS_copy) {
      emit();
    } else if (opcode == DW_LNS_advance_pc) {
      advance(next_unsigned(unit));
    } else if (opcode == DW_LNS_advance_line) {
      row_.line += static_cast<uint32_t>(next_signed(unit));
    } else if (opcode == DW_LNS_set_file) {
      row_.file = static_cast<uint32_t>(next_unsigned(unit));
    } else if (opcode == DW_LNS_const_add_pc) {
      advance((255 - header_.opcode_base) / header_.line_range);
    } else if (opcode == DW_LNS_fixed_advance_pc) {
      row_.offset += unit.next<uint16_t>();
    } else {
      for (int n = std::to_integer<int>(header_.operand_counts[opcode - 1]); n > 0; --n) {
        next_unsigned(unit);
      }
    }
  }

  void extended(Bytes operation) {
    CheckedReader reader(operation, kLineTable);
    const auto opcode = reader.next<uint8_t>();
    if (opcode == DW_LNE_set_address) {
      const auto start = starts_.find(operation.data() + 1 - content_.data());
      is_wanted_ = start != starts_.end();
      if (is_wanted_) row_.offset = static_cast<uint32_t>(start->second);
    } else if (opcode == DW_LNE_NVIDIA_inlined_call) {
      row_.context = static_cast<uint32_t>(next_unsigned(reader));
      row_.function = static_cast<uint32_t>(next_unsigned(reader));
    } else if (opcode == DW_LNE_NVIDIA_set_function_name) {
      row_.function = static_cast<uint32_t>(next_unsigned(reader));
    } else if (opcode == DW_LNE_end_sequence) {
      if (!rows_.empty()) sequences_.push_back({header_.bytes, header_.files, rows_, row_.offset});
      rows_.clear();
      row_ = {};
      is_wanted_ = false;
    }
  }

  Bytes content_;
  // The addresses in the wanted code section, by their place in `content_`.
  std::map<uint64_t, uint64_t> starts_;
  LineHeader header_;
  LineRow row_;
  bool is_wanted_ = false;
  std::vector<LineRow> rows_;
  std::vector<LineSequence> sequences_;
};

}  // namespace

std::vector<LineSequence> line_sequences(const CubinElf& elf, std::string_view table,
                                         uint32_t code_section) {
  const std::optional<uint32_t> index = find_section(elf, table);
  if (!index) return {};
  return LineMachine(elf, *index, code_section).run();
}

}  // namespace cudatap::debug_info
