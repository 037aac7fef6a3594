#include "interposer/state/host_memory.h"

#include <algorithm>
#include <bit>
#include <charconv>

#include "common/format/host_memory.h"
#include "interposer/driver/mapped_file.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): glibc's name
extern "C" void* __libc_stack_end;

namespace cudatap {
namespace {

using segment::HostRange;

// A thread looks at the clock before each of its first launches, and from then on this seldom.
constexpr uint32_t kLaunchesPerCheck = 32;
// A scan takes from 0.1 ms in a small program to several in PyTorch. The first few milliseconds
// are free, and after that a scan waits this many times as long as the last one took.
constexpr uint64_t kFreeNanoseconds = 5'000'000;
constexpr uint64_t kWaitPerScanTime = 400;
// Most memory is mapped early. So these many scans more are made at a thread's launch 1, 2, 4 and
// so on, up to the one named here.
constexpr uint32_t kMostEarlyScans = 24;
constexpr uint64_t kLastEarlyLaunch = 256;

// The usual limit of the main stack. Linux maps nothing else within 128 MiB of it.
constexpr uint64_t kStackReach = 8 << 20;

// The x86-64 ABI keeps it in the thread control block. All threads have the same.
uint64_t stack_canary() {
  uint64_t canary = 0;  // NOLINT(misc-const-correctness): the asm writes it
  asm("mov %%fs:0x28, %0" : "=r"(canary));
  return canary;
}

// The driver reserves the GPU's addresses with no access, and maps pinned and managed memory
// shared or from its devices.
std::optional<HostRange> host_range_in(std::string_view line) {
  HostRange range{};
  const char* end = line.data() + line.size();
  const char* at = std::from_chars(line.data(), end, range.start, 16).ptr;
  if (at == end) return std::nullopt;
  const std::string_view rest(std::from_chars(at + 1, end, range.end, 16).ptr, end);
  if (range.start >= range.end || range.end > INT64_MAX || !rest.starts_with(" r") ||
      rest.size() < 5 || rest[4] != 'p' || rest.find(" /dev/") != std::string_view::npos) {
    return std::nullopt;
  }
  if (rest.ends_with(" [stack]")) range.start = std::min(range.start, range.end - kStackReach);
  return range;
}

std::vector<HostRange> host_ranges_in(std::string_view maps, HostRegions& regions) {
  std::vector<HostRange> ranges;
  while (!maps.empty()) {
    const std::string_view line = maps.substr(0, maps.find('\n'));
    maps.remove_prefix(std::min(maps.size(), line.size() + 1));
    const std::optional<HostRange> range = host_range_in(line);
    if (range) regions.note(range->start, range->end, line);
    if (range && !ranges.empty() && ranges.back().end == range->start) {
      ranges.back().end = range->end;
    } else if (range) {
      ranges.push_back(*range);
    }
  }
  return ranges;
}

}  // namespace

// In the child of a fork, the thread has its parent's pace.
HostMemory::HostMemory(Series& calls) : calls_(calls), regions_(calls) {
  pace_ = {1, 1};
}

void HostMemory::check() {
  const uint64_t launch = pace_.at_check;
  pace_.until_check = launch < kLaunchesPerCheck ? 1 : kLaunchesPerCheck;
  pace_.at_check += pace_.until_check;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  const uint64_t start = monotonic_time();
  if (spent_ >= kFreeNanoseconds && start < next_scan_) {
    const bool is_early = launch <= kLastEarlyLaunch && std::has_single_bit(launch);
    if (!is_early || early_scans_ == kMostEarlyScans) return;
    ++early_scans_;
  }
  scan();
  const uint64_t took = std::max<uint64_t>(monotonic_time() - start, 1);
  spent_ += took;
  next_scan_ = start + took * kWaitPerScanTime;
}

void HostMemory::scan() {
  segment::HostMemory record{stack_canary(), reinterpret_cast<uintptr_t>(__libc_stack_end), 0};
  Tail tail;
  for (const HostRange& range : host_ranges_in(own_maps(), regions_)) {
    const auto above = recorded_.upper_bound(range.start);
    if (above != recorded_.begin() && std::prev(above)->second >= range.end) continue;
    recorded_.erase(above, recorded_.lower_bound(range.end));
    recorded_[range.start] = range.end;
    tail.add(range);
    ++record.ranges;
  }
  if (record.ranges > 0 || spent_ == 0) calls_.append(record, tail.bytes());
}

}  // namespace cudatap
