// Hashes a kernel's machine code so that the rest of its module does not count.
#pragma once

#include "common/base/hash.h"
#include "common/cubin/reach.h"

namespace cudatap {

Hash code_hash(const Cubin& cubin, const Reach& reach);

}  // namespace cudatap
