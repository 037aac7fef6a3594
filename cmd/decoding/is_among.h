// Whether a register is one of those that an instruction reads, or writes.
#pragma once

#include <algorithm>

#include "cmd/decoding/decoded.h"

namespace cudatap::decoding {

inline bool is_among(const std::vector<Registers>& registers, computation::KernelRegister one) {
  return std::ranges::any_of(registers, [&](const Registers& some) {
    return some.file == one.file && one.number >= some.first &&
           one.number < some.first + some.count;
  });
}

}  // namespace cudatap::decoding
