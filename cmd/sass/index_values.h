// Follows the registers that index constant operands.
#pragma once

#include <functional>

#include "cmd/sass/listing.h"

namespace cudatap::sass {

// The word that an operand reads, if the cubin has it. Up to sm_89, ptxas keeps the offsets of
// arrays among the literals.
using LiteralSource = std::function<std::optional<uint32_t>(const banks::Operand&)>;

// Sets `index_value` where the basic block proves it, and else the operand's `index_base` where the
// register is a number plus subscripts.
void derive_index_values(Function& function, const LiteralSource& literal_at);

}  // namespace cudatap::sass
