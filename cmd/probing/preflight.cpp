#include "cmd/probing/preflight.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "cmd/chosen_kernel/binary.h"
#include "cmd/chosen_kernel/name_choice.h"
#include "cmd/launch/core_dumps.h"
#include "cmd/launch/devices.h"
#include "cmd/launch/program.h"
#include "cmd/log/log.h"
#include "cmd/probing/advice.h"
#include "common/base/error.h"
#include "common/cubin/cubin.h"

namespace cudatap::probing {
namespace {

// A file with more to try than this gets no verdict.
constexpr std::chrono::seconds kLongestTrial(5);

struct Trial {
  explicit Trial(const probe_plan::Probe& probe)
      : pattern(probe.kernel), names(without_anchors(probe.kernel)) {}

  static std::string without_anchors(std::string name) {
    if (name.starts_with('^')) name.erase(0, 1);
    if (name.ends_with('$')) name.pop_back();
    return name;
  }

  KernelPattern pattern;
  NameChoice names;
  // It has a site, or a kernel that it matches could not be tried.
  bool may_work = false;
  std::string problem;
  // Of the kernels that it matches.
  std::vector<FatbinEntry> cubins;
};

std::optional<Binary> binary_if_any(const std::string& path) {
  // The code of a replay is in its run.
  if (std::error_code absent; std::filesystem::equivalent(path, "/proc/self/exe", absent)) {
    return std::nullopt;
  }
  try {
    return access(path.c_str(), X_OK) == 0 ? Binary::open(path) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// cuda-gdb's program is the first of its arguments that is one.
std::optional<Binary> program_binary(const std::vector<std::string>& command) {
  const std::string& first = command.front();
  if (!is_debugger(first)) return binary_if_any(found_on_path(first));
  for (size_t i = 1; i < command.size(); ++i) {
    if (std::optional<Binary> binary = binary_if_any(command[i])) return binary;
  }
  return std::nullopt;
}

std::map<std::string, uint64_t> any_addresses(const Cubin& cubin) {
  std::map<std::string, uint64_t> addresses;
  for (const auto& symbol : cubin.elf().symbols())
    addresses.emplace(symbol.name, uint64_t{1} << 40);
  return addresses;
}

void try_kernel(Planner& planner, const probe_server::PatchRequest& request,
                const FatbinEntry& entry, std::deque<Trial>& trials) {
  std::optional<probe_plan::Plan> plan;
  for (uint32_t i = 0; i < trials.size(); ++i) {
    Trial& trial = trials[i];
    if (trial.may_work || !trial.pattern.matches(request.kernel)) continue;
    trial.names.offer(request.kernel);
    trial.cubins.push_back(entry);
    if (!plan) plan = planner.plan(request, hash_of(request.cubin)).plan;
    const auto problem = plan->problems.find(i);
    trial.may_work = problem == plan->problems.end();
    if (!trial.may_work && trial.problem.empty()) {
      trial.problem = without_site(planner.probes()[i], request.kernel, problem->second);
    }
  }
}

// False if it gave up.
bool try_binary(Planner& planner, const Binary& binary, std::deque<Trial>& trials) {
  const auto deadline = std::chrono::steady_clock::now() + kLongestTrial;
  for (size_t index = 0; index < binary.cubins().size(); ++index) {
    const FatbinEntry& entry = binary.cubins()[index].entry;
    const ByteBuffer bytes = unpack(entry);
    const Cubin cubin(bytes);
    probe_server::PatchRequest request{
        .cubin = bytes, .host = binary.host_image(index), .addresses = any_addresses(cubin)};
    for (const uint32_t kernel : cubin.kernels()) {
      if (std::ranges::all_of(trials, &Trial::may_work)) return true;
      if (std::chrono::steady_clock::now() > deadline) return false;
      request.kernel = cubin.elf().symbol(kernel).name;
      try_kernel(planner, request, entry, trials);
    }
  }
  return true;
}

// Whether the driver will compile other code from the file's PTX.
bool will_be_compiled(const Binary& binary, const Trial& trial) {
  if (binary.ptx().empty()) return false;
  return std::ranges::any_of(device_architectures(), [&](unsigned sm) {
    return best_entries(trial.cubins, FatbinEntry::Kind::cubin, sm).empty();
  });
}

}  // namespace

void try_probes(Planner& planner, const std::vector<std::string>& command) {
  const std::optional<Binary> binary = program_binary(command);
  if (!binary) return;
  std::deque<Trial> trials(planner.probes().begin(), planner.probes().end());
  try {
    if (!try_binary(planner, *binary, trials)) return;
  } catch (const Error&) {
    // That code may never run. If it does, the failure is told then.
    return;
  }
  for (const Trial& trial : trials) {
    if (trial.may_work || trial.problem.empty()) continue;
    const bool is_compiled = will_be_compiled(*binary, trial);
    if (trial.names.is_named() && !is_compiled) throw Error(trial.problem);
    log::warning(trial.problem);
    log::warning(
        is_compiled
            ? "the program starts all the same: the driver will compile other code from its PTX"
            : "the program starts all the same: code that it loads may match too");
  }
}

}  // namespace cudatap::probing
