#include "cmd/run_file/baseline.h"

#include <fmt/core.h>

#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

const Launch& learned_launch(const Run& run, uint64_t n, const char* type) {
  const Launch* launch = run.find_launch(n);
  if (launch == nullptr) {
    throw Error(fmt::format("a \"{}\" record names launch {}, which the run lacks", type, n));
  }
  return *launch;
}

void check_variation(const Run& run, const Variation& variation) {
  for (const uint64_t n : variation.launches) learned_launch(run, n, "varies");
  if (variation.kernel && *variation.kernel >= run.kernels.size()) {
    throw Error(
        fmt::format("a \"varies\" record names kernel {}, which the run lacks", *variation.kernel));
  }
  for (const Place& place : variation.places) {
    const bool is_float = place.size == sizeof(float) || place.size == sizeof(double);
    if (place.within < 0 || (place.within > 0 && !is_float)) {
      throw Error(R"(in a "varies" record, "within" must be above 0, with a "size" of 4 or 8)");
    }
  }
}

void check_stretch(const Run& run, const Stretch& stretch) {
  if (!stretch.first && !stretch.last) return;
  if (!stretch.first || !stretch.last || *stretch.first > *stretch.last) {
    throw Error(R"(a "varying_launches" record needs a "first" and a "last" in order, or neither)");
  }
  learned_launch(run, *stretch.first, "varying_launches");
  learned_launch(run, *stretch.last, "varying_launches");
}

}  // namespace

void finish_baseline(Run& run) {
  if (!run.baseline) return;
  if (run.baseline->runs == 0) {
    throw Error(R"(it tells what varies, but has no "baseline" record with "runs" from 1 up)");
  }
  for (Variation& variation : run.baseline->variations) {
    check_variation(run, variation);
    std::sort(variation.places.begin(), variation.places.end());
  }
  for (const Stretch& stretch : run.baseline->stretches) check_stretch(run, stretch);
  std::vector<Id>& pools = run.baseline->pools;
  std::ranges::sort(pools);
  if (!pools.empty() && pools.back() >= run.allocations.size()) {
    throw Error(fmt::format("\"pools\" names allocation {}, which the run lacks", pools.back()));
  }
}

}  // namespace cudatap::run_file
