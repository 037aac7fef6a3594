#include "cmd/chosen_kernel/run_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cmd/chosen_kernel/architecture.h"
#include "cmd/chosen_kernel/name_choice.h"
#include "cmd/declarations/mangled.h"
#include "cmd/run_file/selection.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

std::optional<uint32_t> sm_of(const run_file::Run& run, const run::Kernel& kernel) {
  return run.modules[kernel.module].sm;
}

const run_file::Launch& only_launch(const run_file::Run& run) {
  if (run.launches.size() == 1) return run.launches.front();
  throw Error(
      fmt::format("{} has {}. Choose one with --launch N, or a kernel's static part with --kernel; "
                  "`cudatap show` lists them",
                  run.path, count_of(run.launches.size(), "launch", "launches")));
}

std::vector<const run::Kernel*> kernels_for(const run_file::Run& run,
                                            const std::optional<std::string>& arch) {
  const unsigned wanted = arch ? WantedArchitecture(*arch).sm : 0;
  std::vector<const run::Kernel*> kernels;
  std::set<unsigned> others;
  for (const run::Kernel& kernel : run.kernels) {
    const std::optional<uint32_t> sm = sm_of(run, kernel);
    if (!arch || sm == wanted) kernels.push_back(&kernel);
    if (sm) others.insert(*sm);
  }
  if (arch && kernels.empty() && !others.empty()) {
    throw Error(fmt::format("{} has no code for {}, only for {}", run.path,
                            architecture_name(wanted), architecture_names(others)));
  }
  return kernels;
}

// Each process and context has its own record of a kernel. Those from one cubin count as one.
run::Id choose_module(const run_file::Run& run, const std::vector<const run::Kernel*>& kernels) {
  std::map<std::pair<std::string, std::string>, const run::Kernel*> versions;
  for (const run::Kernel* kernel : kernels) {
    versions.try_emplace({run.modules[kernel->module].cubin, kernel->code}, kernel);
  }
  if (versions.size() == 1) return kernels.front()->id;
  std::string message = fmt::format(
      "{} has kernels named {} in {} different modules. Choose one by a launch:", run.path,
      printable(declarations::readable_name(kernels.front()->name)), versions.size());
  for (const run_file::Launch& launch : run.launches) {
    const run::Kernel& kernel = run.kernels[launch.kernel];
    if (kernel.name != kernels.front()->name) continue;
    if (versions.erase({run.modules[kernel.module].cubin, kernel.code}) == 0) continue;
    message += fmt::format("\n  --launch {}", launch.n);
    if (const auto sm = sm_of(run, kernel)) message += "  " + architecture_name(*sm);
  }
  throw Error(message);
}

}  // namespace

KernelInRun choose_in_run(const run_file::Run& run, const KernelChoice& choice) {
  if (choice.cubin) {
    throw Error(run.path + " is a run: choose with --launch or --kernel, not with --cubin");
  }
  std::vector<const run::Kernel*> kernels = kernels_for(run, choice.arch);
  if (choice.launch || (!choice.kernel && !run.launches.empty())) {
    const run_file::Launch& launch =
        choice.launch ? *run_file::Selection(choice.kernel, choice.launch).launches_of(run).front()
                      : only_launch(run);
    if (std::ranges::find(kernels, &run.kernels[launch.kernel]) == kernels.end()) {
      throw Error(
          fmt::format("launch {} of {} has code that --arch does not match", launch.n, run.path));
    }
    return {launch.kernel, &launch};
  }
  NameChoice names(choice.kernel);
  for (const run::Kernel* kernel : kernels) names.offer(kernel->name);
  const std::string name = names.choose(run.path);
  std::erase_if(kernels, [&name](const run::Kernel* kernel) { return kernel->name != name; });
  return {choose_module(run, kernels), nullptr};
}

}  // namespace cudatap
