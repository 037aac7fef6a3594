// Turns one process's stacks of addresses into the run's stacks of functions, files and lines.
#pragma once

#include <map>

#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/site_names.h"
#include "common/format/sites.h"

namespace cudatap {

// Damage throws Error.
class SiteStacks {
 public:
  explicit SiteStacks(ProcessInProgress& process) : process_(process) {}

  // These take a segment's record.
  void add_binary(CheckedReader& content);
  void add_python_code(CheckedReader& content);
  void add_stack(CheckedReader& content);

  // The run's id for the process's own, which may be segment::kNone. It writes the records at the
  // first use.
  std::optional<run::Id> stack_id(uint32_t local);

 private:
  struct Binary {
    std::string path;
    debug_info::Symboliser* symboliser;
  };
  struct PythonCode {
    segment::PythonCode head;
    std::string function;
    std::string file;
    std::string line_table;
  };
  struct Stack {
    bool is_python;
    // Until it is written.
    std::vector<segment::Frame> frames;
    std::optional<run::Id> id;
  };
  struct NativeFrame {
    run::Frame record;
    // Of an own frame: as the binary has it.
    std::string symbol;
  };

  run::Stack python_stack(const std::vector<segment::Frame>& frames);
  run::Stack native_stack(const std::vector<segment::Frame>& frames);
  const std::vector<NativeFrame>& frames_at(const segment::Frame& place);
  bool is_kernel_stub(const std::string& symbol);

  ProcessInProgress& process_;
  std::vector<Binary> binaries_;
  std::vector<PythonCode> python_codes_;
  std::vector<Stack> stacks_;
  // By binary and return address.
  std::map<std::pair<uint64_t, uint64_t>, std::vector<NativeFrame>> native_frames_;
  KernelStubs stubs_;
  size_t kernels_in_stubs_ = 0;
};

}  // namespace cudatap
