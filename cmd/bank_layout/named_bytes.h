// Tells which bytes of the module's banks a kernel's code, or that of its callees, can name.
#pragma once

#include <map>
#include <set>

#include "common/cubin/reach.h"

namespace cudatap {

class NamedBytes {
 public:
  NamedBytes(const Cubin& cubin, const Reach& reach);

  // Whether an operand with no index, or with a known one, reads any of them.
  bool names(uint32_t bank, uint32_t offset, uint32_t size) const;
  // The same, but doubt gives true.
  bool may_name(uint32_t bank, uint32_t offset, uint32_t size) const;

 private:
  void add(uint32_t bank, uint32_t offset, uint32_t size);

  std::map<uint32_t, std::set<uint32_t>> bytes_;  // By bank
  std::set<uint32_t> indexed_banks_;
  bool undecided_;
};

}  // namespace cudatap
