// Reads from a cubin what a kernel's constant banks hold besides parameters and `__constant__`
// data.
#pragma once

#include "cmd/records/bank_layout.h"
#include "common/cubin/cubin.h"

namespace cudatap {

// Damage throws Error. `kernel` is a symbol index, from Cubin::find_kernel.
run::BankLayout read_bank_layout(const Cubin& cubin, uint32_t kernel);

}  // namespace cudatap
