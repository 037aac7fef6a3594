#include "cmd/diff/capture_setup.h"

#include "cmd/run_file/graphs.h"

namespace cudatap::diff {
namespace {

// Just before a capture, PyTorch fills in its generator's seed and offset on the capture's stream.
constexpr size_t kGeneratorFills = 2;
// Other threads and processes may launch in between.
constexpr size_t kLaunchesSearched = 256;

bool fills_one_int64(const run_file::Run& run, const run_file::Launch& launch) {
  const std::string& name = run.kernels[launch.kernel].name;
  const Bytes bank = launch.params().bytes;
  constexpr int32_t kElements = 1;
  return launch.node == kNoId && name.starts_with("_ZN2at6native") &&
         name.find("11FillFunctorIlE") != std::string::npos && bank.size() >= sizeof kElements &&
         std::ranges::equal(bank.first(sizeof kElements), bytes_of(kElements));
}

Lane generator_fills(const run_file::Run& run, const run_file::Graphs::Capture& capture) {
  const size_t end =
      std::ranges::lower_bound(run.launches, capture.first_launch_after, {}, &run_file::Launch::n) -
      run.launches.begin();
  Lane fills;
  for (size_t i = end; i-- > end - std::min(end, kLaunchesSearched);) {
    const run_file::Launch& launch = run.launches[i];
    if (launch.thread != capture.thread) continue;
    if (launch.stream != capture.stream || !fills_one_int64(run, launch)) break;
    fills.push_back(static_cast<uint32_t>(i));
    if (fills.size() == kGeneratorFills) return fills;
  }
  return {};
}

}  // namespace

Lane capture_setup(const Side& side, const Side& other) {
  const run_file::Run& run = side.run();
  Lane all;
  if (!run.graphs || !run_file::differ_in_use_of_graphs(run, other.run())) return all;
  for (const run_file::Graphs::Capture& capture : run.graphs->captures) {
    if (!side.options().takes(run.processes[run.threads[capture.thread].process])) continue;
    const Lane fills = generator_fills(run, capture);
    all.insert(all.end(), fills.begin(), fills.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace cudatap::diff
