// The modules and kernels of one process. Each is written when a launch first needs it, with all
// that its cubin and the program's debug information tell.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cmd/collect/run_in_progress.h"
#include "common/base/checked_reader.h"

namespace cudatap {

// Damage to a segment throws Error.
class Definitions {
 public:
  // `folder` is the recording's.
  Definitions(RunInProgress& run, std::string folder);
  ~Definitions();
  Definitions(Definitions&&) noexcept;

  // These take the rest of a segment's record.
  void add_module(const segment::Module& raw, run::Id context, CheckedReader& tail);
  void add_kernel(const segment::Kernel& raw, CheckedReader& tail);

  // The run's id for the process's own.
  run::Id kernel_id(uint32_t local);
  // Mangled, by the process's own ids.
  const std::vector<std::string>& kernel_names() const { return kernel_names_; }

 private:
  struct Code;
  struct Module {
    run::Module record;
    std::string host_path;
    segment::HostFile host;
    bool written = false;
  };
  struct Kernel {
    // Until it is written, it has its module's id within the process.
    run::Kernel record;
    bool written = false;
  };

  Code& code_of(uint32_t local_module);
  void write(uint32_t local_module);
  void note_remarks(const run::Kernel& kernel);

  RunInProgress& run_;
  std::string folder_;
  std::vector<Module> modules_;
  std::vector<Kernel> kernels_;
  std::vector<std::string> kernel_names_;
  // Of the modules whose kernels came last, the newest first.
  std::vector<std::unique_ptr<Code>> open_;
};

}  // namespace cudatap
