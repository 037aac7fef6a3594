// What the library and cudatap tell each other of faults and hangs. In a recording's folder:
//
//   ring/P.progress.C   a Progress, for context C of process P
//   ring/P.dump         a FIFO: the driver writes its core dump there, and waits for the reader
//   ring/PID.trigger    a FIFO of the driver's. A write to it asks for a dump
//   P.stopped           a Stop. The GPU stands still. With --crash the library waits for the next
//   P.wanted            a RescuePlan, and then each Stretch to save
//   P.memory            each Stretch that was saved, with its bytes behind it
//   P.core              the dump
#pragma once

#include "common/format/control.h"
#include "common/format/segment.h"

namespace cudatap {

namespace segment {

// The first call that told the program of a fault. Tail: the call's name.
struct Fault {
  static constexpr Type kType = type_in(Type::first_of_faults, 0);
  uint32_t thread;
  uint32_t context;
  uint32_t result;
};

}  // namespace segment

namespace crashes {

inline constexpr uint32_t kLanes = 2048;

// Launch numbers, as those of the launches that come next.
struct Lane {
  // The GPU writes it behind each launch.
  uint64_t finished;
  uint64_t queued;
  // `finished` as it was when the GPU stood still for a dump.
  uint64_t frozen;
  uint64_t stream;
};

// Pinned memory. A stream has the lane of its id, modulo their number.
struct Progress {
  uint32_t is_frozen;
  // The GPU may have run on before that. The lanes then tell nothing.
  uint32_t was_frozen_late;
  // The context has been destroyed, or cudatap found its process gone when the time was up.
  uint32_t has_ended;
  int32_t pid;
  // Why the driver would not follow a launch with its number, or 0. The lanes then tell nothing.
  uint32_t refusal;
  alignas(64) std::array<Lane, kLanes> lanes;
};

struct Stop {
  int32_t pid;
  uint32_t dumps_memory;
  uint64_t time;
};

struct RescuePlan {
  // The bytes of live allocations that --max-dump has no room for.
  uint64_t left_out;
};

struct Stretch {
  uint64_t address;
  uint64_t size;
  // The handle of the context that copies it, or 0 for the host's own memory.
  uint64_t context;
};

inline constexpr const char* kProgressInfix = ".progress.";
inline constexpr const char* kTriggerSuffix = ".trigger";
inline constexpr const char* kStoppedSuffix = ".stopped";
inline constexpr const char* kWantedSuffix = ".wanted";
inline constexpr const char* kMemorySuffix = ".memory";
inline constexpr const char* kCoreSuffix = ".core";

// A core dump with memory has these, but never that of pools or cuMemMap.
constexpr bool is_in_dump(AllocationKind kind) {
  return kind == AllocationKind::device || kind == AllocationKind::pitched ||
         kind == AllocationKind::managed || kind == AllocationKind::pinned ||
         kind == AllocationKind::registered;
}

inline std::string file_of(const std::string& folder, uint32_t process, const char* suffix) {
  return folder + '/' + std::to_string(process) + suffix;
}

}  // namespace crashes
}  // namespace cudatap
