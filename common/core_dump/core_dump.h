// Reads a GPU core dump: an ELF file whose sections the toolkit's cudacoredump.h describes. Memory
// comes first in it, and the table of sections last.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::core_dump {

// The values of CUDBGException_t that the code tells apart.
inline constexpr uint32_t kAssertion = 12;

struct Lane {
  uint64_t pc = 0;
  std::array<uint32_t, 3> thread{};
  // A CUDBGException_t, or 0. The hardware marks all active lanes of the warp.
  uint32_t exception = 0;
  // The others have diverged.
  bool is_active = false;
  // 32 bits each, also a predicate. Empty where the dump has none.
  Bytes registers;
  Bytes predicates;
  // Innermost first.
  std::vector<uint64_t> return_addresses;
};

struct Warp {
  uint64_t grid = 0;
  uint32_t device = 0;
  std::array<uint32_t, 3> block{};
  // The instruction that faulted. The lanes have run on from there.
  std::optional<uint64_t> error_pc;
  // It has run a trap or a breakpoint.
  bool has_trapped = false;
  uint32_t active_lanes = 0;
  std::optional<uint32_t> shared_size;
  Bytes uniform_registers;
  Bytes uniform_predicates;
  std::vector<Lane> lanes;
};

struct Bank {
  uint64_t address = 0;
  uint32_t size = 0;
  uint32_t number = 0;
};

// As it was given to the driver, and with addresses in its symbols.
struct Module {
  Bytes cubin;
  Bytes relocated_cubin;
};

// A multiprocessor keeps this also where the warp has exited by the time that its fault is noticed.
struct Exception {
  // A CUDBGException_t.
  uint32_t kind = 0;
  std::optional<uint64_t> pc;
};

// A launch that was on the GPU.
struct Grid {
  uint64_t id = 0;
  uint32_t device = 0;
  uint64_t entry = 0;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  uint64_t parameter_base = 0;
  Bytes parameters;
  std::vector<Bank> banks;
  Module module;
};

struct Memory {
  uint64_t address = 0;
  Bytes bytes;
};

// What one of `pieces`, which are in the order of their addresses, has from `address` on.
Bytes memory_at(const std::vector<Memory>& pieces, uint64_t address);

// Holds views into the file. Damage never throws: it leaves things out, and adds to `problems`.
struct Dump {
  enum class Parts : uint8_t { memory, all };

  Dump(Bytes file, Parts parts);

  // In the order of their addresses.
  std::vector<Memory> memory;
  std::vector<Grid> grids;
  std::vector<Warp> warps;
  // By handle.
  std::map<uint64_t, Module> modules;
  std::vector<Exception> exceptions;
  std::vector<std::string> problems;
};

}  // namespace cudatap::core_dump
