#include "cmd/nans/writers.h"

#include <fmt/core.h>

#include "cmd/run_file/timeline.h"
#include "cmd/wording/counts.h"

namespace cudatap::nans {
namespace {

using run_file::Timeline;

// Slices of a 3D copy are taken to follow one another.
bool covers(uint64_t start, uint64_t width, uint64_t rows, std::optional<uint64_t> pitch,
            uint64_t address) {
  const uint64_t step = std::max<uint64_t>({pitch.value_or(width), width, 1});
  return address >= start && (address - start) / step < rows && (address - start) % step < width;
}

std::optional<findings::Related> transfer_to(const Timeline& timeline, const Timeline::Step& step,
                                             uint64_t address) {
  if (step.kind == Timeline::Kind::copy) {
    const run::Copy& copy = timeline.copies[step.index];
    if (copy.captured || copy.result != 0 ||
        !covers(copy.to.address, copy.width, copy.height * copy.depth, copy.to.pitch, address)) {
      return std::nullopt;
    }
    return findings::Related{
        .role = "written",
        .what = fmt::format(
            "by a copy of {} from {}{:#x}", count_of(copy.width * copy.height * copy.depth, "byte"),
            copy.from.memory == MemoryKind::host ? "the host's " : "", copy.from.address),
        .site = copy.site.value_or(run_file::kNoId)};
  }
  if (step.kind != Timeline::Kind::memset) return std::nullopt;
  const run::Memset& memset = timeline.memsets[step.index];
  const uint64_t width = memset.width * memset.element_size;
  if (memset.captured || memset.result != 0 ||
      !covers(memset.address, width, memset.height, memset.pitch, address)) {
    return std::nullopt;
  }
  return findings::Related{
      .role = "written",
      .what = fmt::format("by a memset of {} to {:#x}", count_of(width * memset.height, "byte"),
                          memset.value),
      .site = memset.site.value_or(run_file::kNoId)};
}

bool is_given(const run_file::Launch& launch, run::Id allocation) {
  return std::ranges::any_of(launch.params().pointers, [&](const run_file::Pointer& pointer) {
    return pointer.allocation == allocation && !pointer.unread;
  });
}

}  // namespace

std::vector<findings::Related> writers_before(const findings::Subject& subject,
                                              const Beginning& reader, run::Id allocation,
                                              uint64_t address) {
  constexpr uint64_t kMostLaunches = 3;
  const run_file::Run& run = subject.run;
  const Timeline& timeline = *run.timeline;
  std::vector<findings::Related> writers;
  std::optional<findings::Related> first;
  uint64_t launches = 0;
  for (size_t i = reader.step; i-- > 0 && !first;) {
    const Timeline::Step& step = timeline.steps[i];
    if (step.process != timeline.steps[reader.step].process) continue;
    if (step.kind == Timeline::Kind::allocation && step.index == allocation) {
      first = {.role = "allocated",
               .what = fmt::format("allocation {}; no copy or memset since then covers the address",
                                   allocation),
               .site = run.allocations[allocation].site.value_or(run_file::kNoId)};
    } else if (step.kind == Timeline::Kind::launch) {
      const run_file::Launch* launch = run.find_launch(step.index);
      if (launch == nullptr || launch->result != 0 || !is_given(*launch, allocation)) continue;
      if (++launches > kMostLaunches) continue;
      writers.push_back({.role = "maybe written",
                         .what = "by a launch that was given this memory",
                         .launch = launch->n,
                         .site = launch->site});
    } else {
      first = transfer_to(timeline, step, address);
    }
  }
  if (launches > kMostLaunches) {
    writers.push_back(
        {.role = "maybe written",
         .what = "by " + count_of(launches - kMostLaunches, "earlier launch", "earlier launches")});
  }
  if (first) writers.push_back(std::move(*first));
  return writers;
}

}  // namespace cudatap::nans
