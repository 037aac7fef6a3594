#include "cmd/faults/late_store.h"

#include "cmd/faults/bad_access.h"
#include "cmd/post_mortem/address_formula.h"
#include "cmd/run_file/beside.h"
#include "common/base/error.h"

namespace cudatap::faults {
namespace {

// About a second's work.
constexpr uint64_t kThreadsTried = 1 << 16;
constexpr uint64_t kFewestTried = 1 << 9;
constexpr size_t kMostCandidates = 1024;

uint64_t volume_of(const run::Dimensions& sizes) {
  return uint64_t{sizes[0]} * sizes[1] * sizes[2];
}

run::Dimensions index_in(const run::Dimensions& sizes, uint64_t number) {
  return {static_cast<uint32_t>(number % sizes[0]),
          static_cast<uint32_t>(number / sizes[0] % sizes[1]),
          static_cast<uint32_t>(number / sizes[0] / sizes[1])};
}

// All, or else the first, the last and some in between.
std::vector<uint64_t> blocks_to_try(uint64_t blocks, uint64_t most) {
  std::vector<uint64_t> numbers;
  const uint64_t third = std::max<uint64_t>(most / 3, 1);
  const uint64_t stride = blocks <= most ? 1 : blocks / third;
  for (uint64_t block = 0; block < blocks;) {
    numbers.push_back(block);
    block = block + 1 < third || block + third >= blocks ? block + 1
                                                         : std::min(block + stride, blocks - third);
  }
  return numbers;
}

decoding::Kernel code_of(const run_file::Run& run, const run::Kernel& kernel) {
  return decoding::decode_kernel(
      run_file::read_kept_cubin(run, run.file, run.modules[kernel.module]), kernel.name);
}

class ThreadSearch {
 public:
  ThreadSearch(const types::TypedRun& typed, const run::FaultedWarp& exited, uint64_t threads)
      : typed_(typed), run_(typed.run()), exited_(exited), threads_(threads) {}

  void add(const run_file::Launch& launch, ComputedFault& found) {
    const run::Kernel& kernel = run_.kernels[launch.kernel];
    const uint64_t in_block = volume_of(launch.block);
    if (!kernel.banks || kernel.banks->blocks_are_clusters || in_block == 0 ||
        in_block > kThreadsTried)
      return;
    if (!codes_.contains(kernel.id)) codes_.emplace(kernel.id, code_of(run_, kernel));
    const decoding::Kernel& code = codes_.at(kernel.id);
    const decoding::Routine& routine = code.routines.front();
    const auto at = static_cast<uint32_t>(*exited_.place.offset / sizeof(Instruction));
    if (at >= routine.instructions.size() ||
        routine.instructions[at].listed.text != exited_.place.instruction)
      return;
    const decoding::Operand* operand =
        post_mortem::address_in(routine.instructions[at], exited_.kind);
    if (operand == nullptr) return;

    const Bytes constants =
        launch.constants != run_file::kNoId ? run_.constant_banks[launch.constants].bytes : Bytes();
    post_mortem::AddressFormula formula(
        routine, at, *operand,
        {code.sm, launch.grid, launch.block, kernel.banks->parameter_base, launch.params().bytes,
         constants});
    run::FaultedWarp warp{
        .kind = exited_.kind, .place = exited_.place, .exact = true, .access = formula.access()};
    const std::function is_bad = bad_address_test(typed_, launch, warp);
    for (const uint64_t block : blocks_to_try(volume_of(launch.grid), threads_ / in_block)) {
      warp.block = index_in(launch.grid, block);
      for (uint64_t number = 0; number < in_block; ++number) {
        run::FaultedThread thread{.thread = index_in(launch.block, number)};
        thread.address = formula.address(warp.block, thread.thread);
        if (!thread.address || !is_bad(thread)) continue;
        found.launches.push_back(&launch);
        if (found.launches.size() > 1) return;
        found.may_not_run = formula.may_not_run();
        found.warp = warp;
        return found.warp.threads.push_back(std::move(thread));
      }
    }
  }

 private:
  const types::TypedRun& typed_;
  const run_file::Run& run_;
  const run::FaultedWarp& exited_;
  // To try in each launch.
  uint64_t threads_;
  std::map<run::Id, decoding::Kernel> codes_;
};

}  // namespace

ComputedFault compute_fault(const types::TypedRun& typed, const Launches& candidates,
                            const run::FaultedWarp& exited) {
  ComputedFault found;
  const run::CodePlace& place = exited.place;
  if (candidates.empty() || candidates.size() > kMostCandidates || !place.offset ||
      !place.function.empty() || place.instruction.empty()) {
    return found;
  }
  try {
    ThreadSearch search(typed, exited, std::max(kThreadsTried / candidates.size(), kFewestTried));
    for (const run_file::Launch* launch : candidates) search.add(*launch, found);
  } catch (const Error& failure) {
    return {.problem = failure.what()};
  }
  return found;
}

}  // namespace cudatap::faults
