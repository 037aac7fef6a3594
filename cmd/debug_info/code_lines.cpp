#include "cmd/debug_info/code_lines.h"

#include <algorithm>

namespace cudatap::debug_info {
namespace {

// Appends the functions that are inlined into `scope` at the address, outermost first.
void add_inlined(const Die& scope, uint64_t address, int depth, std::vector<Die>& chain) {
  check_depth(depth);
  for (const Die& child : scope.children()) {
    const bool is_inlined = child.tag() == DW_TAG_inlined_subroutine;
    if ((!is_inlined && child.tag() != DW_TAG_lexical_block) || !child.covers(address)) continue;
    if (is_inlined) chain.push_back(child);
    return add_inlined(child, address, depth + 1, chain);
  }
}

}  // namespace

// The units' own ranges serve, since clang writes no .debug_aranges.
CodeLines::CodeLines(Elf* elf) : dwarf_(open_dwarf(elf)) {
  for (const Die& unit : units_of(dwarf_.get())) {
    const size_t before = units_.size();
    add_extents(unit, units_);
    if (units_.size() != before) continue;
    // libdw 0.188 cannot read a split unit's list of ranges.
    for (const Extent& function : functions_of(unit)) units_.push_back({function.range, unit});
  }
  sort(units_);
}

void CodeLines::add_extents(const Die& entry, Extents& extents) {
  // The linker moves the code that it discards to address 0 or 1.
  for (const AddressRange& range : entry.code_ranges()) {
    if (range.start > 1) extents.push_back({range, entry});
  }
}

// A lambda's code is described inside the function that defines it.
void CodeLines::add_functions(const Die& scope, int depth, Extents& functions) {
  check_depth(depth);
  for (const Die& child : scope.children()) {
    const int tag = child.tag();
    if (tag == DW_TAG_subprogram) add_extents(child, functions);
    if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
        tag == DW_TAG_module || is_aggregate(tag)) {
      add_functions(child, depth + 1, functions);
    }
  }
}

void CodeLines::sort(Extents& extents) {
  std::ranges::stable_sort(extents, {}, [](const Extent& extent) { return extent.range.start; });
}

const Die* CodeLines::entry_at(const Extents& extents, uint64_t address) {
  const auto after = std::ranges::upper_bound(
      extents, address, {}, [](const Extent& extent) { return extent.range.start; });
  return after != extents.begin() && address < after[-1].range.end ? &after[-1].entry : nullptr;
}

const CodeLines::Extents& CodeLines::functions_of(const Die& unit) {
  const auto [known, is_new] = functions_.try_emplace(unit.key());
  if (is_new) {
    add_functions(unit, 0, known->second);
    sort(known->second);
  }
  return known->second;
}

std::vector<CodePlace> CodeLines::places_at(uint64_t address) {
  const Die* unit = entry_at(units_, address);
  if (unit == nullptr) return {};
  SourcePlace source = unit->line_at(address).value_or(SourcePlace{});
  const Die* function = entry_at(functions_of(*unit), address);
  if (function == nullptr) return {{.source = source}};
  std::vector<Die> chain = {*function};
  add_inlined(*function, address, 0, chain);
  std::vector<CodePlace> places;
  for (auto entry = chain.rbegin(); entry != chain.rend(); ++entry) {
    const std::string_view mangled = entry->linkage_name();
    places.push_back({std::string(mangled.empty() ? entry->name() : mangled), source});
    source = entry->call_place().value_or(SourcePlace{});
  }
  return places;
}

}  // namespace cudatap::debug_info
