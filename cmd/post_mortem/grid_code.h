// The code of one launch in a core dump.
#pragma once

#include "cmd/decoding/decoded.h"
#include "cmd/records/faults.h"
#include "common/core_dump/core_dump.h"

namespace cudatap::post_mortem {

class GridCode {
 public:
  struct Place {
    // Null where the instruction is not known.
    const decoding::Routine* routine = nullptr;
    uint32_t index = 0;
    run::CodePlace described;
  };

  // What cannot be read is added to `problems`.
  GridCode(const core_dump::Grid& grid, std::vector<std::string>& problems);

  // Mangled. Empty if it is not known.
  const std::string& kernel() const { return kernel_; }
  unsigned sm() const { return code_.sm; }
  Place place_of(uint64_t pc) const;

 private:
  struct Function {
    std::string name;
    uint64_t address;
    uint64_t size;
    uint32_t section;
    // In its section.
    uint64_t offset;
  };

  void read_functions(const core_dump::Grid& grid);

  std::string kernel_;
  std::vector<Function> functions_;
  decoding::Kernel code_;
};

// For a launch that has left the GPU: only the entry and the module of the kernel that has `pc`.
std::optional<core_dump::Grid> grid_around(const core_dump::Dump& dump, uint64_t pc);

}  // namespace cudatap::post_mortem
