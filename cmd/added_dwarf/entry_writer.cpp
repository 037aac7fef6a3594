#include "cmd/added_dwarf/entry_writer.h"

#include <dwarf.h>

namespace cudatap::added_dwarf {

Entry::Entry(unsigned tag, bool has_children) {
  append_unsigned(abbreviation_, tag);
  append_unsigned(abbreviation_, has_children ? DW_CHILDREN_yes : DW_CHILDREN_no);
}

void Entry::describe(unsigned attribute, unsigned form) {
  append_unsigned(abbreviation_, attribute);
  append_unsigned(abbreviation_, form);
}

Entry& Entry::text(unsigned attribute, std::string_view value) {
  if (value.empty()) return *this;
  describe(attribute, DW_FORM_string);
  add(as_bytes(value));
  values_.emplace_back();
  return *this;
}

Entry& Entry::number(unsigned attribute, uint32_t value) {
  describe(attribute, DW_FORM_data4);
  add(bytes_of(value));
  return *this;
}

Entry& Entry::wide_number(unsigned attribute, uint64_t value) {
  describe(attribute, DW_FORM_sdata);
  append_signed(values_, static_cast<int64_t>(value));
  return *this;
}

Entry& Entry::address(unsigned attribute, uint32_t symbol, uint32_t offset) {
  describe(attribute, DW_FORM_addr);
  addresses_.push_back({.offset = values_.size(), .symbol = symbol, .addend = offset});
  return *this;
}

// In DWARF 2 it is as wide as an address.
Entry& Entry::reference(unsigned attribute, uint64_t offset) {
  describe(attribute, DW_FORM_ref_addr);
  add(bytes_of(offset));
  return *this;
}

Entry& Entry::expression(unsigned attribute, Bytes operations) {
  describe(attribute, DW_FORM_block);
  append_unsigned(values_, operations.size());
  add(operations);
  return *this;
}

Entry& Entry::symbol_location(uint32_t symbol) {
  describe(DW_AT_location, DW_FORM_block);
  append_unsigned(values_, 1 + sizeof(uint64_t));
  append_unsigned(values_, DW_OP_addr);
  addresses_.push_back({.offset = values_.size(), .symbol = symbol});
  return *this;
}

UnitWriter::UnitWriter(SectionWriter& entries, SectionWriter& abbreviations)
    : entries_(entries), abbreviations_(abbreviations), length_(entries.open_length<uint32_t>()) {
  entries_.add_fixed(uint16_t{2});
  entries_.add_fixed(abbreviations_.size());
  entries_.add_byte(sizeof(uint64_t));
}

void UnitWriter::add(const Entry& entry) {
  const auto [code, is_new] = codes_.try_emplace(entry.abbreviation_, codes_.size() + 1);
  if (is_new) {
    abbreviations_.add_unsigned(code->second);
    abbreviations_.add(entry.abbreviation_);
    abbreviations_.add_fixed(uint16_t{0});
  }
  entries_.add_unsigned(code->second);
  const Bytes values = entry.values_;
  size_t done = 0;
  for (const Relocation& address : entry.addresses_) {
    entries_.add(values.subspan(done, address.offset - done));
    entries_.add_address(address.symbol, address.addend);
    done = address.offset;
  }
  entries_.add(values.subspan(done));
}

void UnitWriter::finish() {
  entries_.close_length<uint32_t>(length_);
  abbreviations_.add_byte(0);
}

}  // namespace cudatap::added_dwarf
