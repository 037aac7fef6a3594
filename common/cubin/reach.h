// Finds the code and the symbols that a kernel can get to, from its machine code and relocations.
#pragma once

#include <vector>

#include "common/cubin/cubin.h"
#include "common/cubin/sass.h"

namespace cudatap {

// One code section: a function, with the callees that the compiler placed behind it.
struct Routine {
  struct Operand {
    size_t instruction;
    ConstantOperand operand;
  };

  uint32_t section = 0;
  Bytes code;
  std::vector<Relocation> relocations;
  Bytes literals;
  std::vector<Relocation> literal_relocations;
  std::vector<Operand> constant_operands;  // None on an unknown architecture

  bool is_relocated(size_t instruction) const;
  Instruction instruction_at(size_t index) const;
  // A call into the driver finds its slot so: MOV R0, 0x58 ... LDC.64 R2, c[0x4][R0]. This gives
  // the last MOV of a number to the index of that load. Other instructions may change the index
  // too.
  std::optional<size_t> index_move(size_t load) const;
};

struct Reach {
  // The kernel's first. The order depends on nothing else in the module.
  std::vector<Routine> routines;
  // Whatever the routines take the address of, and whatever the initial values of those point to.
  std::vector<uint32_t> symbols;
  // A call whose target the code does not name.
  bool calls_through_pointer = false;
  // A register chooses a slot of bank 4. `symbols` then lacks what the slot points to.
  bool indexes_address_bank = false;
};

// Touches only the bytes that it finds. Damaged input throws Error.
Reach reach_of(const Cubin& cubin, uint32_t kernel);

// The symbols that the slots of bank 4 lead to, and their code.
Reach reach_of_address_bank(const Cubin& cubin);

}  // namespace cudatap
