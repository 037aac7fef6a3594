// The records of faults and hangs. docs/run-format.md gives the fields.
#pragma once

#include "cmd/records/records.h"

namespace cudatap::run {

struct Fault {
  Id thread = 0;
  Id context = 0;
  uint64_t time = 0;
  std::string call;
  int32_t result = 0;
  std::optional<Id> site;
};

// The stream's launches with numbers in this range had not finished.
struct Unfinished {
  Id stream = 0;
  uint64_t from = 0;
  uint64_t before = 0;
};

struct Progress {
  Id context = 0;
  bool at_dump = false;
  std::vector<Unfinished> unfinished;
  // The context had been destroyed, or its process had ended before the timeout.
  bool ended = false;
};

struct Timeout {
  uint64_t time = 0;
  uint64_t idle = 0;
  bool by_signal = false;
};

struct DeviceLine {
  std::string file;
  uint32_t line = 0;
};

// What is unknown is empty.
struct CodePlace {
  std::string function;
  std::optional<uint32_t> offset;
  std::string instruction;
  // Innermost first.
  std::vector<DeviceLine> source;
};

// The threads that stand at one instruction. `block` and `thread` are one of them.
struct ThreadGroup {
  CodePlace place;
  uint64_t warps = 0;
  uint64_t threads = 0;
  Dimensions block{};
  Dimensions thread{};
  // One that they may be waiting at: they have used no memory and taken no branch since.
  std::optional<CodePlace> barrier;
};

struct FaultedThread {
  Dimensions thread{};
  std::optional<uint64_t> address;
  // The dump has memory at that address.
  bool mapped = false;
  ByteBuffer registers;
};

struct FaultedAccess {
  // "global", "shared", "local" or "generic"
  std::string space;
  uint32_t size = 0;
  bool writes = false;
  // The size of the block's shared memory.
  std::optional<uint32_t> limit;
  // Offsets from the first parameter, of the words that the address is computed from.
  std::vector<uint32_t> from_params;
  bool may_be_later = false;
};

struct FaultedWarp {
  // "illegal_address", "assertion", "trap", …
  std::string kind;
  CodePlace place;
  // The hardware told the instruction. Else it is where the warp stopped.
  bool exact = false;
  std::vector<CodePlace> callers;
  Dimensions block{};
  std::optional<FaultedAccess> access;
  // Empty where the warp had exited when the fault was noticed. `block` then means nothing.
  std::vector<FaultedThread> threads;
  // Where the warp had got to when its registers were saved.
  std::optional<uint32_t> stopped_at;
  uint64_t other_warps = 0;
};

// For the fault of a warp that had exited, only `kernel` and `fault` are known.
struct DumpedGrid {
  std::string kernel;
  Dimensions grid{};
  Dimensions block{};
  ByteBuffer params;
  uint64_t threads = 0;
  // The largest.
  std::vector<ThreadGroup> groups;
  std::optional<FaultedWarp> fault;
};

// It is in RUN.d, named by its hash.
struct KeptFile {
  std::string hash;
  uint64_t size = 0;
};

struct CoreDump {
  Id process = 0;
  std::optional<uint64_t> time;
  std::optional<KeptFile> core;
  bool core_has_memory = false;
  std::optional<KeptFile> memory;
  uint64_t left_out = 0;
  std::vector<std::string> problems;
  std::vector<DumpedGrid> grids;
};

inline constexpr const char* kCoreFileSuffix = ".nvcudmp";
inline constexpr const char* kMemoryFileSuffix = ".memory";

}  // namespace cudatap::run
