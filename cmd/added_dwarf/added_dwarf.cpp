#include "cmd/added_dwarf/added_dwarf.h"

#include "cmd/added_dwarf/added_lines.h"
#include "cmd/added_dwarf/halt_frames.h"
#include "cmd/added_dwarf/halt_scopes.h"
#include "common/base/error.h"
#include "common/cubin/find_section.h"

namespace cudatap::added_dwarf {
namespace {

class Describer {
 public:
  explicit Describer(const CubinElf& elf)
      : elf_(elf), scopes_(debug_info::CodeScopes::open(elf.file(), elf)) {}

  void add(const decoding::Routine& routine, const AddedCode& code) {
    const auto own = debug_info::line_sequences(elf_, ".debug_line", routine.section);
    const auto found = std::ranges::find_if(elf_.symbols(), [&](const Symbol& symbol) {
      return symbol.is_function() && symbol.section == routine.section && symbol.value == 0;
    });
    if (own.empty() || found == elf_.symbols().end()) return;
    const auto symbol = static_cast<uint32_t>(found - elf_.symbols().begin());

    const uint32_t table = lines_.size();
    write_line_table(lines_, own, code, symbol);
    write_halt_frames(frames_, elf_, code.halts, symbol);
    if (scopes_) write_unit(routine, code, symbol, table);
  }

  void commit(cubin_edit::CubinEditor& editor) && {
    for (SectionWriter* section : {&lines_, &frames_, &entries_, &abbreviations_}) {
      std::move(*section).commit(editor);
    }
  }

 private:
  // Where there is .debug_info, gdb reads only the line tables that a unit names.
  void write_unit(const decoding::Routine& routine, const AddedCode& code, uint32_t symbol,
                  uint32_t table) {
    const std::vector<debug_info::Die> chain = scopes_->at(routine.section, 0);
    if (chain.empty()) return;
    const debug_info::Die original = chain.front().unit();
    const auto begin = static_cast<uint32_t>(routine.instructions.size() * sizeof(Instruction));
    UnitWriter unit(entries_, abbreviations_);
    unit.add(Entry(DW_TAG_compile_unit, true)
                 .text(DW_AT_producer, original.text(DW_AT_producer))
                 .wide_number(DW_AT_language, DW_LANG_C_plus_plus)
                 .text(DW_AT_name, original.name())
                 .number(DW_AT_stmt_list, table)
                 .text(DW_AT_comp_dir, original.text(DW_AT_comp_dir))
                 .address(DW_AT_low_pc, symbol, begin)
                 .address(DW_AT_high_pc, symbol, code.end));
    if (!code.halts.empty()) {
      HaltScopes halts(elf_, *scopes_, routine, symbol);
      for (const Halt& halt : code.halts) halts.write(unit, halt);
    }
    unit.close_entry();
    unit.finish();
  }

  const CubinElf& elf_;
  std::unique_ptr<debug_info::CodeScopes> scopes_;
  SectionWriter lines_{elf_, ".debug_line"};
  SectionWriter frames_{elf_, ".debug_frame"};
  SectionWriter entries_{elf_, ".debug_info"};
  SectionWriter abbreviations_{elf_, ".debug_abbrev"};
};

}  // namespace

void describe_added_code(cubin_edit::CubinEditor& editor, const decoding::Kernel& kernel,
                         std::span<const AddedCode> routines) {
  const CubinElf& elf = editor.original().elf();
  if (!find_section(elf, ".debug_line")) return;
  try {
    Describer describer(elf);
    for (const AddedCode& code : routines) describer.add(kernel.routines[code.routine], code);
    std::move(describer).commit(editor);
  } catch (const Error&) {
    // The probes do not need it, and a debugger then shows the added code without lines.
    return;
  }
}

}  // namespace cudatap::added_dwarf
