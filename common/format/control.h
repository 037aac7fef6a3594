// The block that cudatap shares with every process of a recording, and the recording's folder:
//
//   control             this block
//   header.json         what cudatap knew at the start
//   P.calls.I           segment I of process P's calls (segment.h)
//   P.late.I            the same for what is known only later: snapshots, times, CUPTI's counts
//   spare.I             a segment of zeros, for any process to rename as its next
//   ring/P              P's constant snapshots in flight (ring.h); `ring` links to a tmpfs folder
//   HASH.cubin          code that was loaded; HASH.image for fat binaries and PTX
//   probes              the socket of `cudatap probe` (probe_protocol.h)
//   saving              the socket of --capture (saving_protocol.h)
//   saved/              what that has kept (cmd/collect/saved_log.h)
//   banks               with --read-banks, what the launches read (cmd/collect/bank_log.h)
//   P.core and others   faults and hangs (crashes.h)
//   elsewhere           exists if a process on another machine inherited the recording
//
// Only the release that made a folder need read it: what lasts is the run file.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <string>

namespace cudatap {

inline constexpr const char* kRecordingVariable = "CUDATAP_RECORDING";
// A shared mapping is coherent within one kernel only, so the library checks that it is on it.
inline constexpr const char* kBootIdVariable = "CUDATAP_BOOT_ID";
inline constexpr const char* kBootIdPath = "/proc/sys/kernel/random/boot_id";
// Each copy of NVTX in a program opens the one library that this names.
inline constexpr const char* kNvtxVariable = "NVTX_INJECTION64_PATH";

inline bool names_another_tool(const char* nvtx_path) {
  return nvtx_path != nullptr && *nvtx_path != '\0' &&
         !std::string_view(nvtx_path).ends_with("/libcudatap.so");
}

inline constexpr const char* kControlFile = "/control";
inline constexpr const char* kRingFolder = "/ring";
inline constexpr const char* kElsewhereFile = "/elsewhere";
inline constexpr const char* kCubinSuffix = ".cubin";
inline constexpr const char* kImageSuffix = ".image";

enum class CuptiMode : uint32_t { automatic, on, off };
enum class StopCause : uint32_t { none, max_size, disk_full, failure };

struct Control {
  // "cudatap" and the version of this block, of the segments and of the ring.
  static constexpr uint64_t kMagic = 0x01'70'61'74'61'64'75'63;
  static constexpr uint64_t kUnlimited = UINT64_MAX;

  // Set before the program starts.
  uint64_t magic = kMagic;
  uint64_t start_time = 0;
  uint64_t launch_skip = 0;
  uint64_t launch_count = kUnlimited;
  uint64_t max_size = kUnlimited;
  CuptiMode cupti = CuptiMode::automatic;
  uint32_t timing = 0;
  uint32_t verify = 0;
  uint32_t hash = 0;
  uint32_t stacks = 0;
  // Each launch that the filters select runs the kernel that cudatap patches for it.
  uint32_t probes = 0;
  uint32_t crash = 0;
  // With --crash or --timeout: the streams are followed, and the driver can write a core dump.
  uint32_t watches_crashes = 0;
  uint64_t max_dump = 0;
  uint32_t saves_launches = 0;
  uint64_t capture_skip = 0;
  uint64_t capture_count = kUnlimited;
  int32_t cudatap_pid = 0;
  std::array<char, 8192> kernel_pattern{};
  std::array<char, 8192> capture_pattern{};
  std::array<char, 1024> range{};

  // Processes that loaded the library, and those among them that called the driver.
  std::atomic<uint32_t> checked_in = 0;
  std::atomic<uint32_t> processes = 0;
  std::atomic<uint64_t> filled_segment_bytes = 0;
  // Whoever stops the recording says why. It needs no new disk block to do so.
  std::atomic<StopCause> stop = StopCause::none;
  std::array<char, 1024> stop_message{};
  // For --range: whether a range of that name was opened, and the first names of others.
  std::atomic<uint32_t> range_opened = 0;
  std::atomic<uint32_t> other_range_count = 0;
  std::array<std::array<char, 80>, 12> other_ranges{};

  std::atomic<uint32_t> rescues_asked = 0;
  std::atomic<uint32_t> dumps_begun = 0;
  std::atomic<uint32_t> dumps_written = 0;
  // The dumps of faults after which the driver could not be kept from letting the GPU run on.
  std::atomic<uint32_t> dumps_run_on = 0;
  // When cudatap ended its wait for the program, or 0; and how long no launch had finished by then.
  std::atomic<uint64_t> timed_out = 0;
  uint64_t idle_time = 0;
  uint32_t timed_out_by_signal = 0;

  // One count for all processes gives each launch its number, also where a filter drops it.
  alignas(64) std::atomic<uint64_t> launches = 0;
  std::atomic<uint64_t> matching_launches = 0;
  // Those that --capture matches, whether or not they are in its window.
  std::atomic<uint64_t> launches_to_save = 0;
  // With probes: the selected launches that ran patched, and those that ran as they are.
  std::atomic<uint64_t> probed_launches = 0;
  std::atomic<uint64_t> unprobed_launches = 0;

  // Whether graphs may be run node by node.
  bool steps_graphs() const { return hash != 0 || probes != 0 || saves_launches != 0; }

  // The first cause stands.
  void stop_recording(StopCause cause, std::string_view message) {
    StopCause running = StopCause::none;
    if (stop.compare_exchange_strong(running, cause)) {
      message.copy(stop_message.data(), stop_message.size() - 1);
    }
  }
};

static_assert(std::atomic<uint64_t>::is_always_lock_free);

// Nanoseconds on the clock that stamps every record.
inline uint64_t monotonic_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

// A segment's path is one of these and its index.
inline std::string calls_prefix(const std::string& folder, uint32_t process) {
  return folder + '/' + std::to_string(process) + ".calls.";
}
inline std::string late_prefix(const std::string& folder, uint32_t process) {
  return folder + '/' + std::to_string(process) + ".late.";
}
inline constexpr int kSpareSegments = 2;
inline std::string spare_path(const std::string& folder, int index) {
  return folder + "/spare." + std::to_string(index);
}
inline std::string ring_path(const std::string& folder, uint32_t process) {
  return folder + kRingFolder + '/' + std::to_string(process);
}

}  // namespace cudatap
