// Writes one more compilation unit of DWARF 2, with abbreviations of its own.
#pragma once

#include <map>

#include "cmd/added_dwarf/section_writer.h"

namespace cudatap::added_dwarf {

// A debugging entry's attributes.
class Entry {
 public:
  Entry(unsigned tag, bool has_children);

  Entry& text(unsigned attribute, std::string_view value);
  Entry& number(unsigned attribute, uint32_t value);
  Entry& wide_number(unsigned attribute, uint64_t value);
  Entry& address(unsigned attribute, uint32_t symbol, uint32_t offset);
  // To an entry of any unit, by its offset in .debug_info.
  Entry& reference(unsigned attribute, uint64_t offset);
  Entry& expression(unsigned attribute, Bytes operations);
  // DW_OP_addr with the address of a symbol.
  Entry& symbol_location(uint32_t symbol);

 private:
  friend class UnitWriter;

  void describe(unsigned attribute, unsigned form);
  void add(Bytes bytes) { values_.insert(values_.end(), bytes.begin(), bytes.end()); }

  ByteBuffer abbreviation_;
  ByteBuffer values_;
  // The addresses among the values, which take no room there.
  std::vector<Relocation> addresses_;
};

class UnitWriter {
 public:
  UnitWriter(SectionWriter& entries, SectionWriter& abbreviations);

  void add(const Entry& entry);
  // Ends the children of the last entry that has some.
  void close_entry() { entries_.add_byte(0); }
  void finish();

 private:
  SectionWriter& entries_;
  SectionWriter& abbreviations_;
  uint32_t length_;
  std::map<ByteBuffer, uint64_t> codes_;
};

}  // namespace cudatap::added_dwarf
