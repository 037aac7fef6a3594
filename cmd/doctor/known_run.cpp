#include "cmd/doctor/known_run.h"

#include <fmt/core.h>

#include "cmd/doctor_steps/known_kernel.h"
#include "cmd/run_file/contents.h"
#include "common/base/error.h"

namespace cudatap::doctor {
namespace {

// The run's notes have the library's own account of what it lacked.
void require_that(bool holds, const run_file::Run& run, std::string flaw) {
  if (holds) return;
  for (const std::string& note : run.end.notes) flaw += '\n' + note;
  throw Error(flaw);
}

template <class Value>
bool has_value_at(Bytes bank, uint32_t offset, uint32_t size, const Value& value) {
  return size == sizeof value && size_t{offset} + size <= bank.size() &&
         std::ranges::equal(bank.subspan(offset, size), bytes_of(value));
}

void require_arguments(const run_file::Run& run, const run_file::Launch& launch,
                       const KnownLaunch& known, uint64_t out) {
  const std::vector<run::Parameter> params =
      run.kernels[launch.kernel].params.value_or(std::vector<run::Parameter>());
  require_that(params.size() == 3, run, "the run does not have the kernel's three parameters");
  const auto has = [&](size_t index, auto value) {
    return has_value_at(launch.params().bytes, params[index].offset, params[index].size, value);
  };
  require_that(has(0, out) && has(1, known.start) && has(2, known.wide), run,
               "the recorded arguments are not those that were passed");
  require_that(launch.params().pointer_at(params[0].offset) != nullptr, run,
               "the run lacks the allocation that an argument points to");
}

void require_constants(const run_file::Run& run, const run_file::Launch& launch,
                       const KnownLaunch& known) {
  require_that(launch.constants != run_file::kNoId, run,
               "the run lacks the launch's constants: " + run.why_constants_unknown(launch));
  const std::vector<run::ConstantSymbol>& symbols = run.module_of(launch).constants;
  const auto symbol = std::ranges::find(symbols, kKnownConstant, &run::ConstantSymbol::name);
  require_that(symbol != symbols.end() && has_value_at(run.constant_banks[launch.constants].bytes,
                                                       symbol->offset, symbol->size, known.weights),
               run, "the recorded constants are not those that the kernel read");
}

}  // namespace

void require_known_launches(const run_file::Run& run, uint64_t out) {
  if (!run.end.gaps.empty()) throw Error("the run is incomplete: " + run.end.gaps[0].message);
  require_that(
      run.launches.size() == kKnownLaunches.size(), run,
      fmt::format("the run has {} of the {} launches", run.launches.size(), kKnownLaunches.size()));
  for (size_t i = 0; i < kKnownLaunches.size(); ++i) {
    const run_file::Launch& launch = run.launches[i];
    require_that(run.kernels[launch.kernel].name == kKnownKernel && launch.result == 0 &&
                     launch.grid == run::Dimensions{kKnownBlocks, 1, 1} &&
                     launch.block == run::Dimensions{kKnownBlockSize, 1, 1},
                 run, "the recorded name, sizes or result are not those of the launch");
    require_arguments(run, launch, kKnownLaunches.at(i), out);
    require_constants(run, launch, kKnownLaunches.at(i));
  }
}

void require_cupti_results(const run_file::Run& run) {
  for (const run_file::Launch& launch : run.launches) {
    require_that(run.module_of(launch).source == CodeSource::cupti, run,
                 "it did not report the cubin that the driver compiled");
    const run::Timing* timing = run.find_timing(launch.n);
    require_that(timing != nullptr && timing->start <= timing->end, run,
                 "it gave no time for a kernel");
  }
  const run::Verification count = run.end.verify.value_or(run::Verification());
  require_that(count.finished && count.kernels == run.launches.size() && count.missing == 0, run,
               "its count of the kernels is not the right one");
}

// Each launch writes other values to the one buffer, and nothing else does.
void require_hashes(const run_file::Run& run) {
  const run_file::BufferUse* earlier = nullptr;
  for (const run_file::Launch& launch : run.launches) {
    const auto uses =
        run.contents ? run.contents->of_launch(launch.n) : std::span<const run_file::BufferUse>();
    require_that(uses.size() == 1 && uses[0].skipped == Skip::none && !uses[0].is_unfinished, run,
                 "the kernel's buffer has no hash");
    require_that(uses[0].is_changed(), run, "a buffer that changed has kept its hash");
    require_that(earlier == nullptr || earlier->after.raw == uses[0].before.raw, run,
                 "a buffer that did not change has two hashes");
    earlier = uses.data();
  }
}

}  // namespace cudatap::doctor
