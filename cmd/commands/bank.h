// `cudatap bank`
#pragma once

#include <string>
#include <vector>

#include "cmd/chosen_kernel/kernel_choice.h"

namespace cudatap {

struct BankArguments {
  KernelChoice choice;
  // Operands, names and lines of disassembly, as the shell split them.
  std::vector<std::string> words;
  bool json = false;
};

// Returns the exit code.
int bank_command(const BankArguments& arguments);

}  // namespace cudatap
