#include "cmd/command_line/probe_list.h"

#include <algorithm>
#include <map>
#include <utility>

#include "common/base/error.h"

namespace cudatap {
namespace {

// Takes the options in their order. Those before the first --at, or between a --kernel and its
// --at, belong to that one. The others belong to the --at before them.
class ProbeList {
 public:
  void take(const std::string& option, const std::string& value) {
    if (option == "--kernel") {
      if (is_kernel_unused_) throw unused_kernel();
      ++kernels_given_;
      kernel_ = value;
      is_kernel_unused_ = true;
    } else if (option == "--at") {
      probes_.push_back({.kernel = kernel_, .where = value});
      is_kernel_unused_ = false;
    } else {
      waiting_.emplace_back(option, value);
    }
    if (!probes_.empty() && !is_kernel_unused_) hand_over();
  }

  std::vector<probe_plan::Probe> finish() {
    if (probes_.empty())
      throw Error("probe needs a place, as in --at blur.cu:36, --at op:STG or --at all");
    if (kernels_given_ > 1 && is_kernel_unused_) throw unused_kernel();
    for (probe_plan::Probe& probe : probes_) {
      if (is_kernel_unused_) probe.kernel = kernel_;
    }
    hand_over();
    return probes_;
  }

 private:
  void hand_over() {
    probe_plan::Probe& probe = probes_.back();
    for (const auto& [option, value] : std::exchange(waiting_, {})) {
      if (option == "--if") {
        if (probe.condition) throw Error("a probe takes one --if: join the conditions with &&");
        probe.condition = value;
      } else if (option == "--print") {
        if (probe.print) throw Error("a probe takes one --print: join the lists with a comma");
        probe.print = value;
      } else if (option == "--break") {
        probe.breaks = true;
      }
    }
  }

  Error unused_kernel() const {
    return Error("--kernel '" + kernel_ +
                 "' has no --at after it. For several kernels, write 'a|b'");
  }

  std::vector<probe_plan::Probe> probes_;
  // Options with their values, whose --at has yet to come.
  std::vector<std::pair<std::string, std::string>> waiting_;
  std::string kernel_;
  size_t kernels_given_ = 0;
  bool is_kernel_unused_ = false;
};

}  // namespace

void add_probe_options(CLI::App& parser) {
  const auto add = [&parser](const char* name, const char* value, const char* description) {
    parser.add_option(name)->description(description)->type_name(value)->take_all();
  };
  add("--kernel", "REGEX", "The kernels of the probes that follow; all unless given");
  add("--at", "WHERE", "Starts a probe: file.cu:42, 0x50, 0x50-0x90, op:STG, entry, exit or all");
  add("--if", "EXPR", "Log only where this holds");
  add("--print", "LIST", "Log these values, in place of the instruction's operands");
  parser.add_flag("--break")
      ->description("Stop the first thread that matches, for cuda-gdb")
      ->disable_flag_override();
}

std::vector<probe_plan::Probe> probes_given(const CLI::App& parser) {
  ProbeList list;
  std::map<const CLI::Option*, size_t> seen;
  for (const CLI::Option* option : parser.parse_order()) {
    const size_t index = seen[option]++;
    if (index < option->results().size()) list.take(option->get_name(), option->results()[index]);
  }
  return list.finish();
}

}  // namespace cudatap
