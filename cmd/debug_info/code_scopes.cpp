#include "cmd/debug_info/code_scopes.h"

#include "common/cubin/find_section.h"

namespace cudatap::debug_info {

std::unique_ptr<CodeScopes> CodeScopes::open(Bytes cubin, const CubinElf& tables) {
  if (!find_section(tables, ".debug_info")) return nullptr;
  return std::make_unique<CodeScopes>(cubin, tables);
}

CodeScopes::CodeScopes(Bytes cubin, const CubinElf& tables)
    : dwarf_(cubin, tables), units_(units_of(dwarf_.handle())) {
  for (const Die& unit : units_) add_functions(unit, 0);
}

void CodeScopes::add_functions(const Die& parent, int depth) {
  check_depth(depth);
  for (const Die& entry : parent.children()) {
    if (entry.tag() == DW_TAG_namespace) add_functions(entry, depth + 1);
    if (entry.tag() != DW_TAG_subprogram) continue;
    for (const AddressRange& range : entry.code_ranges()) functions_.emplace(range.start, entry);
  }
}

const std::vector<CodeScopes::Scope>& CodeScopes::scopes_in(const Die& parent) {
  const auto [found, is_new] = inner_.try_emplace(parent.key());
  if (!is_new) return found->second;
  for (const Die& entry : parent.children()) {
    if (entry.tag() == DW_TAG_lexical_block || entry.tag() == DW_TAG_inlined_subroutine) {
      found->second.push_back({entry, entry.code_ranges()});
    }
  }
  return found->second;
}

std::vector<Die> CodeScopes::at(uint32_t section, uint32_t offset) {
  const uint64_t address = code_address(section, offset);
  const auto after = functions_.upper_bound(address);
  if (after == functions_.begin() || !std::prev(after)->second.covers(address)) return {};

  std::vector<Die> chain{std::prev(after)->second};
  while (true) {
    check_depth(static_cast<int>(chain.size()));
    // DWARF 2 has one range for a scope, which spans the scopes that lie between its parts.
    const Scope* narrowest = nullptr;
    uint64_t least = UINT64_MAX;
    for (const Scope& scope : scopes_in(chain.back())) {
      for (const AddressRange& range : scope.ranges) {
        if (address < range.start || address >= range.end || range.end - range.start >= least) {
          continue;
        }
        least = range.end - range.start;
        narrowest = &scope;
      }
    }
    if (narrowest == nullptr) return chain;
    chain.push_back(narrowest->entry);
  }
}

}  // namespace cudatap::debug_info
