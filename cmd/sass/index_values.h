// Finds the index registers that hold a constant, set earlier in the same basic block.
#pragma once

#include "cmd/sass/listing.h"

namespace cudatap::sass {

// Sets ConstantRead::index_value. Whatever it does not understand makes it forget all registers.
void derive_index_values(Function& function);

}  // namespace cudatap::sass
