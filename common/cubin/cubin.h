// The index of a cubin: its kernels, its variables, and the addresses that its data holds.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>

#include "common/cubin/call_graph.h"
#include "common/cubin/elf.h"

namespace cudatap {

constexpr uint64_t kAddressSize = 8;
constexpr uint64_t kBankSize = 0x10000;

enum class Space { constant, global, other };

Space space_of(const Section& section);

// Holds views into `file`. Making one reads no code. Damaged input throws Error.
class Cubin {
 public:
  explicit Cubin(Bytes file);

  const CubinElf& elf() const { return elf_; }
  const CallGraph& call_graph() const { return call_graph_; }

  // These give symbol indices.
  const std::vector<uint32_t>& kernels() const { return kernels_; }
  const std::vector<uint32_t>& constants() const { return constants_; }  // By offset
  const std::vector<uint32_t>& globals() const { return globals_; }
  std::optional<uint32_t> find_kernel(std::string_view name) const;
  std::optional<uint32_t> find_variable(std::string_view name) const;
  std::optional<uint32_t> constant_at(uint32_t bank_offset) const;

  // The content of the .nv.info section of a code section. Empty if it has none.
  Bytes function_info(uint32_t code_section) const;
  // The bank 2 section of a code section: literals and jump tables.
  std::optional<uint32_t> literal_bank(uint32_t code_section) const;

  // Empty for a variable that has no bytes in the file.
  Bytes initial_bytes(const Symbol& variable) const;
  // What the loader writes into a variable. For a section's own symbol, into the whole section.
  std::span<const Relocation> addresses_in(const Symbol& variable) const;
  // The slots of bank 4 that overlap these bytes of it.
  std::span<const Relocation> address_slots(uint64_t offset, uint64_t size) const;

  std::optional<uint32_t> register_count(uint32_t function) const;

 private:
  void index_sections();
  void index_symbols();
  std::span<const Relocation> addresses_in(uint32_t section, uint64_t offset, uint64_t size) const;

  CubinElf elf_;
  CallGraph call_graph_;
  std::vector<uint32_t> kernels_;
  std::vector<uint32_t> constants_;
  std::vector<uint32_t> globals_;
  std::unordered_map<std::string_view, uint32_t> kernels_by_name_;
  std::unordered_map<std::string_view, uint32_t> variables_by_name_;
  std::unordered_map<uint32_t, uint32_t> register_counts_;
  std::unordered_map<uint32_t, std::vector<Relocation>> data_relocations_;  // By section
  uint32_t address_bank_ = 0;
};

}  // namespace cudatap
