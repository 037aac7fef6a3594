// The basic blocks of a kernel and of all that it calls, with the ways into each.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "cmd/decoding/decoded.h"

namespace cudatap::nan_probes {

// The general registers, and then the uniform ones.
inline constexpr size_t kRegisterPlaces = 512;

// Empty for a predicate.
std::optional<size_t> place_of(computation::RegisterFile file, unsigned number);

struct Block {
  struct Way {
    uint32_t from = 0;
    // Set where `from` ends with a call, and this block is behind it.
    std::optional<uint32_t> callee;
    bool may_skip_call = false;
  };

  uint32_t routine = 0;
  // Indices of instructions
  uint32_t begin = 0;
  uint32_t end = 0;
  std::vector<Way> ways_in;
  // It is in one of the compiler's routines for dividing and taking roots, which work on the bits
  // of floating-point numbers as on integers.
  bool is_arithmetic = false;
};

struct Callee {
  // The registers that it may leave something of its own in.
  std::bitset<kRegisterPlaces> results;
  // Its blocks that return. There are none if its code is not known.
  std::vector<uint32_t> returns;
};

struct Blocks {
  explicit Blocks(const decoding::Kernel& kernel);

  // In the order of the code.
  std::vector<Block> all;
  std::vector<Callee> callees;
};

}  // namespace cudatap::nan_probes
