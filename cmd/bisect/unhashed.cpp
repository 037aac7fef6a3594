#include "cmd/bisect/unhashed.h"

#include <algorithm>
#include <set>

#include "cmd/run_file/beside.h"
#include "cmd/run_file/contents.h"
#include "common/base/error.h"
#include "common/cubin/module_code.h"
#include "common/cubin/symbol_names.h"

namespace cudatap::bisect {
namespace {

bool names_variables(const run_file::Run& run, const run::Kernel& kernel) {
  try {
    const ByteBuffer cubin = read_kept_cubin(run, run.file, run.modules[kernel.module]);
    const std::optional<KernelCode> code = read_cubin(cubin)->kernel(kernel.name);
    // A -G build refers to the empty objects of libraries.
    return !code || std::ranges::any_of(code->globals, [](const Variable& variable) {
      return !is_compiler_made(variable.name) &&
             (variable.size > 1 || !variable.name.starts_with("_ZN"));
    });
  } catch (const Error&) {
    return true;
  }
}

bool has_addresses_in_buffers(const run_file::Run& run, uint64_t launch) {
  return run.contents &&
         std::ranges::any_of(run.contents->of_launch(launch), [](const run_file::BufferUse& use) {
           return use.before.holds_addresses();
         });
}

}  // namespace

std::vector<uint64_t> unhashed_launches(const Both<std::unique_ptr<Recording>>& runs,
                                        const diff::Comparison& comparison, uint64_t end) {
  std::set<std::string> changed;
  for (const diff::CodeChange& change : comparison.code_changes) changed.insert(change.kernel);
  std::set<std::string> with_variables;
  for (const std::unique_ptr<Recording>& build : runs) {
    for (const run::Kernel& kernel : build->run.kernels) {
      const std::string& name = build->typed.kernel_name(kernel.id);
      if (changed.contains(name) && names_variables(build->run, kernel))
        with_variables.insert(name);
    }
  }
  std::vector<uint64_t> launches;
  const Recording& good = *runs[kGood];
  for (const run_file::Launch& launch : good.run.launches) {
    const std::string& name = good.typed.kernel_name(launch.kernel);
    if (launch.n < end && changed.contains(name) &&
        (with_variables.contains(name) || has_addresses_in_buffers(good.run, launch.n))) {
      launches.push_back(launch.n);
    }
  }
  return launches;
}

}  // namespace cudatap::bisect
