// Computes on the host what the integer instructions do of which addresses are made.
#pragma once

#include <functional>
#include <optional>

#include "cmd/decoding/decoded.h"

namespace cudatap::post_mortem {

struct Register {
  computation::RegisterFile file = computation::RegisterFile::general;
  uint8_t number = 0;

  auto operator<=>(const Register&) const = default;
};

using Word = std::optional<uint32_t>;

// What an instruction reads. Each gives nothing for what is not known.
struct Sources {
  std::function<Word(Register)> register_value;
  std::function<Word(uint8_t bank, uint32_t offset)> constant;
  std::array<uint32_t, 3> thread{};
  std::array<uint32_t, 3> block{};
};

// What the instruction, if it runs, writes to `wanted`. It reads only what that depends on.
Word result_of(const decoding::Decoded& instruction, Register wanted, const Sources& sources);

// Whether it only adds something to `target`, so that this can be undone.
bool adds_to(const decoding::Decoded& instruction, Register target);

}  // namespace cudatap::post_mortem
