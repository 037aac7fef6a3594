// Which bytes of a constant bank a kernel's code can read, and in pieces of what size.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace cudatap {

struct BankReads {
  // {offset, size, width}: bytes that an instruction names, with the narrowest read of them. They
  // rise and do not overlap.
  std::vector<std::array<uint32_t, 3>> direct;
  // The narrowest read through an index, or 1 where the code has the bank's address. Such a read
  // may reach any variable that is as large. 0 where there is none.
  uint32_t indirect = 0;

  bool operator==(const BankReads&) const = default;
};

}  // namespace cudatap
