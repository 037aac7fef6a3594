// Follows a kernel's values, and lists the instructions at which a NaN can begin or leave.
#pragma once

#include <map>
#include <string>

#include "cmd/decoding/decoded.h"
#include "cmd/nan_probes/value_graph.h"

namespace cudatap::nan_probes {

struct Station {
  enum class Kind : uint8_t {
    // From global or generic memory, or a texture
    load,
    shared_load,
    // It moves a value from a constant bank, or a number of its own that looks like NaN.
    constant,
    literal,
    arithmetic,
    // FCHK, which has the operands of a division. Its words are those.
    division,
    // Its operands and results cannot be read.
    asynchronous,
    // To global or generic memory, or a surface
    store,
    shared_store,
  };
  struct Word {
    computation::KernelRegister holder;
    Halves halves{};
  };

  Kind kind = Kind::load;
  uint32_t routine = 0;
  uint32_t instruction = 0;
  // As Block::is_arithmetic
  bool is_in_arithmetic_routine = false;
  // What it stores, or else its results, in the order of memory.
  std::vector<Word> words;
};

struct DataFlow {
  explicit DataFlow(const decoding::Kernel& kernel);

  ValueGraph graph;
  std::vector<Station> stations;
  // Whether it copies between shared and global memory past the registers.
  bool fills_shared = false;
  bool drains_shared = false;
  // Instructions that values are not followed through, counted by cause.
  std::map<std::string, uint32_t> obstacles;
};

}  // namespace cudatap::nan_probes
