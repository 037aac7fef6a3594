// Chooses one kernel of one cubin in a binary. Only one cubin is unpacked at a time.
#pragma once

#include "cmd/chosen_kernel/binary.h"
#include "cmd/chosen_kernel/kernel_choice.h"
#include "common/base/hash.h"

namespace cudatap {

struct KernelInBinary {
  size_t cubin = 0;  // Into Binary::cubins
  std::string name;  // Mangled
};

// Of all that the kernel's operands depend on, so that copies of a template count as one.
Hash kernel_fingerprint(Bytes file, const std::string& name);

// Throws Error, which says what there is to choose from.
KernelInBinary choose_in_binary(Binary& binary, const KernelChoice& choice);

}  // namespace cudatap
