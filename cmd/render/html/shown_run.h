// A run, and how much of it a page is to show.
#pragma once

#include <set>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::render::html {

// Of one run. A browser holds their table in memory.
inline constexpr size_t kMostLaunches = 1'000'000;

// The kernels to disassemble, which takes nvdisasm a moment each.
enum class SassFor : uint8_t { none, notable, all };

struct ShownRun {
  const types::TypedRun& typed;
  // In the order of their numbers. The page knows a launch by its position here.
  std::vector<const run_file::Launch*> launches;
  SassFor sass = SassFor::all;
  // The numbers of those that a reader will look at, which no limit of size leaves out.
  std::set<uint64_t> notable;

  // -1 for one that is not shown.
  int64_t position_of(uint64_t n) const {
    const auto found = std::ranges::lower_bound(launches, n, {}, &run_file::Launch::n);
    return found != launches.end() && (*found)->n == n ? found - launches.begin() : -1;
  }
};

}  // namespace cudatap::render::html
