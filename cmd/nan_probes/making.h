// Which arithmetic can make a NaN, and the conditions under which it has.
#pragma once

#include "cmd/decoding/spelling.h"

namespace cudatap::nan_probes {

bool has_literal_nan(const decoding::Spelling& spelling);
// Whether it can give NaN although no register that it reads holds one.
bool can_make_nan(const decoding::Spelling& spelling);

// These give truth values.

// Whether no number in its registers is NaN; of a product of matrices, none of the sum. Null where
// it has none.
computation::NodeRef has_clean_sources(const decoding::Decoded& instruction,
                                       const decoding::Spelling& spelling);
// Of FCHK: whether both operands are 0, or both infinite. Null where one is a number in the code.
computation::NodeRef is_undefined_division(const decoding::Decoded& instruction);
// Of MUFU.RCP64H: whether the operand is 0 or infinite. Null where it is a number in the code.
computation::NodeRef is_edge_divisor(const decoding::Decoded& instruction);

}  // namespace cudatap::nan_probes
