#include "cmd/debug_info/ptx_lines.h"

#include "cmd/debug_info/line_program.h"
#include "common/cubin/find_section.h"

namespace cudatap::debug_info {

PtxLines::PtxLines(const CubinElf& elf, uint32_t code_section) {
  // A device link keeps the text of each file in a section of its own, which the table names.
  std::string_view text_section = ".nv_debug_ptx_txt";
  for (const LineSequence& sequence : line_sequences(elf, ".nv_debug_line_sass", code_section)) {
    for (const LineRow& row : sequence.rows) rows_.push_back({row.offset, row.line});
    const size_t file = sequence.rows.front().file;
    if (file > 0 && file <= sequence.files.size()) text_section = sequence.files[file - 1];
  }
  std::ranges::stable_sort(rows_, {}, &Row::offset);

  const std::optional<uint32_t> index = find_section(elf, text_section);
  if (!index) return;
  for (std::string_view rest = as_text(elf.section(*index).bytes); !rest.empty();) {
    std::string_view line = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    text_.push_back(line);
  }
}

uint32_t PtxLines::line_at(uint32_t offset) const {
  const auto after = std::ranges::upper_bound(rows_, offset, {}, &Row::offset);
  return after == rows_.begin() ? 0 : std::prev(after)->line;
}

std::string_view PtxLines::text_of(uint32_t line) const {
  return line > 0 && line <= text_.size() ? text_[line - 1] : std::string_view();
}

// The first label for the debug information follows the prologue.
uint32_t PtxLines::body_start() const {
  uint32_t seen = line_at(0);
  for (const Row& row : rows_) {
    for (; seen < std::min<size_t>(row.line, text_.size()); ++seen) {
      if (text_of(seen).starts_with("$L__tmp")) return row.offset;
    }
  }
  return 0;
}

}  // namespace cudatap::debug_info
