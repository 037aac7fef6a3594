#include "cmd/cubin_edit/cubin_editor.h"

#include <algorithm>

#include "cmd/cubin_edit/attributes.h"
#include "cmd/cubin_edit/pruning.h"
#include "cmd/cubin_edit/tying.h"
#include "common/base/error.h"

namespace cudatap::cubin_edit {
namespace {

uint32_t kernel_named(const Cubin& cubin, const std::string& name) {
  if (const std::optional<uint32_t> kernel = cubin.find_kernel(name)) return *kernel;
  throw Error("its cubin has no kernel " + name);
}

void follow_relocations(Draft& draft, const CubinElf& elf, uint32_t section,
                        const Rearrangement& change) {
  std::vector<Draft::Fixup>& fixups = draft.relocations[section];
  const size_t count = fixups.size();
  for (size_t i = 0; i < count; ++i) {
    if (fixups[i].offset >= elf.section(section).size) continue;
    for (const uint32_t twin : change.twins) {
      Draft::Fixup again = fixups[i];
      again.offset += twin;
      if (is_return_address(elf, section, again)) again.addend += twin;
      fixups.push_back(again);
    }
    fixups[i].offset = change.moved(fixups[i].offset);
  }
}

}  // namespace

struct CubinEditor::State {
  State(Bytes file, const std::string& name)
      : cubin(file),
        kernel(kernel_named(cubin, name)),
        reach(reach_of(cubin, kernel)),
        left_alone(code_to_leave_alone(cubin, reach)),
        draft(file, cubin.elf()) {}

  Cubin cubin;
  uint32_t kernel;
  Reach reach;
  std::map<uint32_t, std::string> left_alone;
  Draft draft;
  // These apply when it is written, since they speak of the original's offsets.
  std::optional<Addresses> addresses;
  bool notes_ties = false;
  bool shares_constants = false;
  std::map<uint32_t, Rearrangement> rearrangements;
};

CubinEditor::CubinEditor(Bytes cubin, const std::string& kernel)
    : state_(std::make_unique<State>(cubin, kernel)) {
  check_copy_can_stand_in(state_->cubin, state_->reach);
}

CubinEditor::~CubinEditor() = default;

const Cubin& CubinEditor::original() const {
  return state_->cubin;
}

uint32_t CubinEditor::kernel_symbol() const {
  return state_->kernel;
}

std::string CubinEditor::why_left_alone(uint32_t section) const {
  const auto found = state_->left_alone.find(section);
  return found == state_->left_alone.end() ? "" : found->second;
}

void CubinEditor::tie_variables(const std::map<std::string, uint64_t>& addresses) {
  check_addresses(state_->cubin, state_->reach, addresses);
  state_->addresses = addresses;
}

void CubinEditor::tie_for_good(std::map<std::string, uint64_t> addresses) {
  // The check is left to find the references that cannot be tied.
  Addresses all = addresses;
  for (const uint32_t symbol : original().globals()) {
    all.emplace(original().elf().symbol(symbol).name, 0);
  }
  check_addresses(state_->cubin, state_->reach, all);
  state_->addresses = std::move(addresses);
  state_->notes_ties = true;
}

// The library knows only where the first of them is.
void CubinEditor::tie_constants() {
  const std::vector<uint32_t>& constants = original().constants();
  state_->shares_constants = !constants.empty() && original().elf().symbol(constants[0]).value == 0;
}

bool CubinEditor::shares_constants() const {
  return state_->shares_constants;
}

uint32_t CubinEditor::add_parameter(uint32_t size) {
  return append_parameter(state_->draft, state_->kernel, original().elf().sm(), size);
}

void CubinEditor::raise_register_count(uint32_t count) {
  std::set<uint32_t> sections;
  for (const Routine& routine : state_->reach.routines) {
    if (!state_->left_alone.contains(routine.section)) sections.insert(routine.section);
  }
  raise_registers(state_->draft, sections, count);
}

void CubinEditor::add_stack(uint32_t bytes) {
  raise_stack(state_->draft, state_->kernel, bytes);
}

void CubinEditor::set_code(uint32_t section, std::vector<Instruction> code) {
  if (const std::string why = why_left_alone(section); !why.empty()) throw Error(why);
  const Bytes bytes = std::as_bytes(std::span(code));
  set_bytes(section, {bytes.begin(), bytes.end()});
  for (Draft::Name& symbol : state_->draft.symbols) {
    Elf64_Sym& entry = symbol.entry;
    if (symbol.section == section && entry.st_value == 0 &&
        ELF64_ST_TYPE(entry.st_info) == STT_FUNC) {
      entry.st_size = bytes.size();
    }
  }
}

void CubinEditor::note_moves(uint32_t section, const Moves& moves) {
  state_->rearrangements[section].moves.insert(moves.begin(), moves.end());
}

void CubinEditor::note_twin(uint32_t section, uint32_t offset) {
  state_->rearrangements[section].twins.push_back(offset);
}

void CubinEditor::set_bytes(uint32_t section, ByteBuffer bytes) {
  state_->draft.parts.at(section).changed = std::move(bytes);
}

void CubinEditor::add_relocation(uint32_t section, const Relocation& relocation) {
  state_->draft.relocations[section].push_back({relocation});
}

ByteBuffer CubinEditor::write() const {
  Draft draft = state_->draft;
  const CubinElf& elf = original().elf();
  for (const auto& [section, change] : state_->rearrangements) {
    follow_relocations(draft, elf, section, change);
    follow_code_offsets(draft, section, change);
  }
  remove_mercury(draft);
  // A debugger expects the code that the line table describes.
  if (draft.find(".debug_line") == 0) remove_other_kernels(draft, elf, state_->kernel);
  if (state_->addresses) {
    tie_to_original(draft, original(), *state_->addresses);
    state_->notes_ties ? note_ties(draft, *state_->addresses)
                       : shrink_unused_variables(draft, original());
  }
  return std::move(draft).write();
}

}  // namespace cudatap::cubin_edit
