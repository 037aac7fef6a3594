// Finds the pointers in a constant bank, launch after launch, without searching it each time.
#pragma once

#include <unordered_map>
#include <vector>

#include "cmd/run_file/address_space.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

class ConstantResolver {
 public:
  // Returns an index into `run.constant_banks`, which gains an entry if the value is new to the
  // module or its pointers now lead elsewhere. `space` is that of the module's process.
  Id resolve(Run& run, const run::Module& module, const run::Constants& value,
             const AddressSpace& space);

 private:
  struct Word {
    uint64_t value;
    uint32_t at;
  };
  struct Seen {
    // The words that could ever be addresses, in the order of their values.
    std::vector<Word> candidates;
    // How much of the address space's history `bank` takes into account.
    size_t history = 0;
    Id bank = kNoId;
  };

  static std::vector<Word> candidates_in(const run::Module& module, Bytes bytes);
  static std::vector<uint32_t> places_touched(const Seen& seen, const AddressSpace& space);

  // By module and value.
  std::unordered_map<uint64_t, Seen> seen_;
};

}  // namespace cudatap::run_file
