// What a kernel's cubin tells of its constant banks, beyond parameters and `__constant__`
// variables.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/format/bank_reads.h"
#include "common/format/kinds.h"

namespace cudatap::run {

enum class RegionKind : uint8_t {
  // Numbers that the compiler did not put in the instructions. `bytes` has them.
  literals,
  // The targets of one indirect branch. `bytes` has them.
  jump_table,
  // A variable that no source declares, such as a table of the math library. `bytes` has it.
  table,
  // Slots that the loader fills with the address of `symbol`, plus `addend`.
  variable_address,
  function_address,
  // `bytes` has the text without its NUL, or only its start if `clipped`.
  string_address,
  // Words after the parameters that the loader fills for the texture or surface reference `symbol`.
  texture_handle,
  surface_handle,
  // A part of the module's bank that this kernel's code does not name. Its content is not stored.
  unlisted,
};

struct BankRegion {
  uint32_t bank = 0;
  uint32_t offset = 0;
  uint32_t size = 0;
  RegionKind kind = RegionKind::literals;
  // As the cubin has it, so mangled. Before the device link, literals and jump tables have one too,
  // and start `addend` bytes into it.
  std::string symbol;
  int64_t addend = 0;
  ByteBuffer bytes;
  bool clipped = false;
};

struct BankLayout {
  // Where the parameters start in bank 0. The driver's fields come before.
  uint32_t parameter_base = 0;
  // The cluster size that the kernel was compiled for, as with `__cluster_dims__`.
  std::optional<std::array<uint32_t, 3>> cluster;
  // With `__block_size__`, a launch's sizes are not those that the kernel sees.
  bool blocks_are_clusters = false;
  // In the order of bank and offset.
  std::vector<BankRegion> regions;
  // By offset from the first parameter, and in bank 3. Empty where the code does not tell.
  std::optional<BankReads> parameter_reads;
  std::optional<BankReads> constant_reads;
};

}  // namespace cudatap::run

template <>
inline constexpr auto cudatap::kNames<cudatap::run::RegionKind> = std::to_array<std::string_view>(
    {"literals", "jump_table", "table", "variable_address", "function_address", "string_address",
     "texture_handle", "surface_handle", "unlisted"});
