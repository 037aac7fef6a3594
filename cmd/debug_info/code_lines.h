// What DWARF says of an address in host code. Damage throws Error.
#pragma once

#include <map>
#include <vector>

#include "cmd/debug_info/die.h"
#include "cmd/debug_info/symboliser.h"

namespace cudatap::debug_info {

// It is valid as long as its file. A unit is read when an address first lies in it.
class CodeLines {
 public:
  explicit CodeLines(Elf* elf);

  // Innermost first. Empty if no unit covers the address.
  std::vector<CodePlace> places_at(uint64_t address);

 private:
  struct Extent {
    AddressRange range;
    Die entry;
  };
  // In the order of their starts.
  using Extents = std::vector<Extent>;

  static void add_extents(const Die& entry, Extents& extents);
  static void add_functions(const Die& scope, int depth, Extents& functions);
  static void sort(Extents& extents);
  static const Die* entry_at(const Extents& extents, uint64_t address);
  const Extents& functions_of(const Die& unit);

  DwarfHandle dwarf_;
  Extents units_;
  std::map<Die::Key, Extents> functions_;
};

}  // namespace cudatap::debug_info
