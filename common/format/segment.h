// The records that the library writes into memory-mapped segments, for the collector to read.
//
// A record is a Head, the body that its type names, and a tail, padded to 8 bytes. Strings in a
// tail end in NUL. `commit` is stored last, so a zero there is the end of what was written, and a
// process that is killed leaves whole records only. Ids count from 0 within the process.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/format/kinds.h"

namespace cudatap::segment {

enum class Type : uint8_t {
  // The series goes on in its next segment, which exists by now.
  next_segment = 1,
  process,
  thread,
  context,
  context_end,
  stream,
  module,
  kernel,
  unload,
  launch,
  graph_launch,
  allocation,
  free,
  map_change,
  copy,
  memset,
  remark,
  snapshot,
  timing,
  tally,
  tensor_map,
  tensor,
  // Each of these starts a family of up to 16 types, which has a header of its own.
  first_of_graphs = 0x40,
  first_of_sites = 0x50,
  first_of_contents = 0x60,
  first_of_host_memory = 0x70,
  first_of_synchronisation = 0x80,
  first_of_limits = 0x90,
  first_of_faults = 0xa0,
};

constexpr Type family_of(Type type) {
  return static_cast<Type>(static_cast<uint8_t>(type) & 0xf0);
}
constexpr Type type_in(Type family, int index) {
  return static_cast<Type>(static_cast<int>(family) + index);
}

// Small at first, for the many processes that make few calls.
inline constexpr size_t kFirstSegment = size_t{64} << 10;
inline constexpr size_t kLargestSegment = size_t{4} << 20;

inline constexpr size_t kAlignment = 8;
inline constexpr size_t kLargestRecord = (size_t{1} << 24) * kAlignment - kAlignment;
inline constexpr uint32_t kNone = UINT32_MAX;

struct Head {
  uint32_t commit;
  // A call is recorded before it is forwarded. This is 0 until it returns.
  uint32_t outcome;
  uint64_t time;
};

constexpr uint32_t commit_word(Type type, size_t size) {
  return static_cast<uint32_t>(size / kAlignment) << 8 | static_cast<uint32_t>(type);
}
constexpr Type type_of(uint32_t commit) {
  return static_cast<Type>(commit & 0xff);
}
constexpr size_t size_of(uint32_t commit) {
  return size_t{commit >> 8} * kAlignment;
}

// The parts of an outcome.
inline constexpr uint32_t kReturned = 1U << 31;
// Another thread wrote to the constant bank between a launch's snapshot and its return.
inline constexpr uint32_t kRaced = 1U << 30;
inline constexpr uint32_t kResultMask = kRaced - 1;

constexpr bool has_outcome(Type type) {
  return type == Type::launch || type == Type::graph_launch || type == Type::free ||
         type == Type::unload || type == Type::context_end || type == Type::copy ||
         type == Type::memset;
}

// Tail: the executable, the arguments, and the variables as NAME=VALUE.
struct Process {
  static constexpr Type kType = Type::process;
  int32_t pid;
  int32_t parent_pid;
  int32_t driver_version;
  uint32_t arguments;
  uint32_t variables;
};

struct Thread {
  static constexpr Type kType = Type::thread;
  int32_t tid;
};

// Tail: the device's name.
struct Context {
  static constexpr Type kType = Type::context;
  uint64_t handle;
  uint32_t device;  // Or kNone
  uint32_t sm;
};

// Its result is 0 only if the context did end.
struct ContextEnd {
  static constexpr Type kType = Type::context_end;
  uint32_t thread;
  uint32_t context;
};

struct Stream {
  static constexpr Type kType = Type::stream;
  uint64_t handle;
  uint32_t context;
  StreamKind kind;
  uint8_t non_blocking = 0;
};

// The executable or library that holds a module's image.
struct HostFile {
  // Of the image, in the file.
  uint64_t offset;
  FileVersion version;
};

// Tail: the host file's path, or an empty string; then for each symbol a Symbol, its address
// offsets (uint32_t) and its name.
struct Module {
  static constexpr Type kType = Type::module;
  Hash cubin;  // Or zero
  HostFile host;
  uint64_t constants_address;  // Or 0
  uint32_t context;
  uint32_t sm;  // Or 0
  uint32_t symbols;
  CodeSource source;
};

struct Symbol {
  uint32_t offset;
  uint32_t size;
  uint32_t address_offsets;
};

// Tail: each Parameter, and the name.
struct Kernel {
  static constexpr Type kType = Type::kernel;
  Hash code;  // Or zero
  uint32_t module;
  uint32_t parameters;  // Or kNone
  ConstantUse constants;
};

struct Parameter {
  uint32_t offset;
  uint32_t size;

  bool operator<(const Parameter& other) const {
    return std::pair(offset, size) < std::pair(other.offset, other.size);
  }
};

// A module or library is unloaded, and with it go the symbols that name it as their owner.
struct Unload {
  static constexpr Type kType = Type::unload;
  uint64_t owner;
  uint32_t thread;
};

enum class SnapshotState : uint8_t { none, requested, ring_full, no_ring, copy_failed };

// Tail: a SlotAddress if a snapshot was requested, each Attribute, the index (uint16_t) of each
// unreadable parameter, the size (uint16_t) of a short buffer, and the parameter bank.
struct Launch {
  static constexpr Type kType = Type::launch;
  uint64_t number;
  uint32_t kernel;
  uint32_t stream;
  uint32_t thread;
  uint32_t shared;
  std::array<uint32_t, 3> grid;
  std::array<uint32_t, 3> block;
  uint16_t bank_size;
  uint16_t unreadable;
  uint8_t attributes;
  LaunchApi api;
  SnapshotState snapshot;
  uint8_t extra : 1;
  uint8_t short_buffer : 1;
};

// A CUlaunchAttribute. Only the member of `value` that `id` selects means anything.
struct Attribute {
  uint32_t id;
  uint32_t padding;
  std::array<std::byte, 64> value;
};

// Tail: a symbol's name, or an empty string.
struct Allocation {
  static constexpr Type kType = Type::allocation;
  AllocationKind kind;
  uint64_t address;
  uint64_t size;
  uint64_t pitch = 0;
  uint64_t device_address = 0;
  uint64_t owner = 0;
  uint32_t stream = kNone;
  uint32_t thread = 0;
  uint32_t context = 0;
};

struct Free {
  static constexpr Type kType = Type::free;
  uint64_t address;
  uint32_t thread;
  uint32_t stream;  // Or kNone
};

// A block of PyTorch's caching allocator.
struct Tensor {
  static constexpr Type kType = Type::tensor;
  uint64_t address;
  // Negative where it is given back.
  int64_t size;
  uint32_t thread;
};

struct MapChange {
  static constexpr Type kType = Type::map_change;
  uint64_t address;
  uint64_t size;
  uint32_t thread;
  uint32_t mapped;
};

struct CopySide {
  MemoryKind memory;
  uint64_t address;
  uint64_t pitch = 0;
};

// Where and how a copy or a memset was asked for.
struct Submission {
  uint32_t thread;
  uint32_t stream;
  uint8_t async;
  uint8_t captured;
};

struct Copy {
  static constexpr Type kType = Type::copy;
  CopySide to;
  CopySide from;
  uint64_t width;
  uint64_t height = 1;
  uint64_t depth = 1;
  Submission submission{};
};

struct Memset {
  static constexpr Type kType = Type::memset;
  uint64_t address;
  uint32_t value;
  uint32_t element_size;
  uint64_t width;
  uint64_t height = 1;
  uint64_t pitch = 0;
  Submission submission{};
};

// A cuTensorMapEncode call that succeeded. The lists are filled as far as `rank` and `kind` say.
struct TensorMap {
  static constexpr Type kType = Type::tensor_map;
  static constexpr size_t kHighestRank = 5;
  TensorMapKind kind;
  uint32_t rank;
  uint64_t address;
  uint32_t data_type;
  uint32_t interleave;
  uint32_t swizzle;
  uint32_t l2_promotion;
  uint32_t oob_fill;
  uint32_t mode;
  uint32_t channels_per_pixel;
  uint32_t pixels_per_column;
  std::array<uint64_t, kHighestRank> global_dim;
  std::array<uint64_t, kHighestRank - 1> global_strides;
  std::array<uint32_t, kHighestRank> box_dim;
  std::array<uint32_t, kHighestRank> element_strides;
  std::array<int32_t, kHighestRank - 2> lower_corner;
  std::array<int32_t, kHighestRank - 2> upper_corner;
  std::array<std::byte, 128> bytes;
};

// Tail: the message.
struct Remark {
  static constexpr Type kType = Type::remark;
  // `passed_over` has the name of a kernel that no probe is for.
  enum class Kind : uint8_t { note, missed, passed_over };
  Kind kind;
};

// A ring slot's content, saved before the slot is used again. Tail: the bytes, unless an earlier
// Snapshot with this hash had them.
struct Snapshot {
  static constexpr Type kType = Type::snapshot;
  uint64_t ticket;
  Hash hash;  // Zero if the copy never arrived
  uint32_t size_in_tail;
};

struct Timing {
  static constexpr Type kType = Type::timing;
  uint64_t launch;
  uint64_t start;
  uint64_t end;
};

// CUPTI's count so far.
struct Tally {
  static constexpr Type kType = Type::tally;
  uint64_t kernels;
  uint64_t missing;
  uint8_t finished;
};

}  // namespace cudatap::segment
