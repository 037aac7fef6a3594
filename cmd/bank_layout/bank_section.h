// Divides one .nv.constantN section into regions. Damaged input throws Error.
#pragma once

#include <map>

#include "cmd/records/bank_layout.h"
#include "common/cubin/cubin.h"

namespace cudatap {

// The N of .nv.constantN and of .nv.constantN.KERNEL.
std::optional<uint32_t> bank_number(const Section& section);

// Each claim takes the bytes that no earlier one has taken.
class BankSection {
 public:
  BankSection(const Cubin& cubin, uint32_t section, uint32_t bank);

  // The `__constant__` variables, which get no region, and the compiler's tables.
  void claim_variables();
  // What the loader fills in.
  void claim_relocations();
  // The cubin lists a branch's targets, but not where their table is. So it is found by content.
  void claim_jump_table(Bytes targets);
  // All the rest.
  void claim_literals();

  // By offset.
  std::vector<run::BankRegion> regions() const;

 private:
  bool is_free(uint64_t offset, uint64_t size) const;
  void claim(uint64_t offset, uint64_t size, std::optional<run::BankRegion> region);
  void claim_bytes(uint64_t offset, uint64_t size, run::RegionKind kind);
  run::BankRegion slot(const Relocation& relocation) const;

  struct Claim {
    uint64_t size;
    std::optional<run::BankRegion> region;
  };

  const Cubin& cubin_;
  uint32_t section_;
  uint32_t bank_;
  Bytes bytes_;
  // These two are by offset.
  std::map<uint64_t, Claim> claims_;
  std::map<uint64_t, const Symbol*> symbols_;
};

}  // namespace cudatap
