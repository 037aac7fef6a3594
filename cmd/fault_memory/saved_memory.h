// A process's memory as it was at a fault, from the files beside the run.
#pragma once

#include <list>

#include "cmd/records/faults.h"
#include "common/base/file.h"
#include "common/core_dump/core_dump.h"

namespace cudatap::fault_memory {

class SavedMemory {
 public:
  // `folder` is RUN.d. A file that is missing or damaged adds to `problems`.
  SavedMemory(const std::string& folder, const run::CoreDump& record);

  // The bytes from `address` on, as far as they were saved without a gap, and at most `size`. They
  // are from files that are whole, where those have them.
  std::vector<Bytes> read(uint64_t address, uint64_t size);

  const std::vector<std::string>& problems() const { return problems_; }
  // Whether `read` has given bytes that may have changed since they were saved.
  bool has_read_damaged() const { return has_read_damaged_; }

 private:
  struct Source {
    Mapping file;
    bool is_damaged = false;
    // In the order of their addresses.
    std::vector<core_dump::Memory> pieces;
  };

  Source* open(const std::string& folder, const run::KeptFile& kept, const char* suffix);

  std::list<Source> sources_;
  std::vector<std::string> problems_;
  bool has_read_damaged_ = false;
};

}  // namespace cudatap::fault_memory
