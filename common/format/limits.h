// The segment records that tell what a device allows: the limits that a rejected launch was held
// against, and the memory that kernels can reach.
#pragma once

#include "common/format/segment.h"

namespace cudatap {

// docs/run-format.md gives their meanings.
enum class Limit : uint8_t {
  grid_x,
  grid_y,
  grid_z,
  block_x,
  block_y,
  block_z,
  threads,
  registers,
  shared,
  multiprocessors,
  kernel_threads,
  kernel_registers,
  kernel_static_shared,
  kernel_dynamic_shared,
  kernel_needs_cluster,
  kernel_large_clusters,
  kernel_cluster_blocks,
  kernel_resident_blocks,
};
template <>
inline constexpr auto kNames<Limit> = std::to_array<std::string_view>(
    {"grid_x", "grid_y", "grid_z", "block_x", "block_y", "block_z", "threads", "registers",
     "shared", "multiprocessors", "kernel_threads", "kernel_registers", "kernel_static_shared",
     "kernel_dynamic_shared", "kernel_needs_cluster", "kernel_large_clusters",
     "kernel_cluster_blocks", "kernel_resident_blocks"});

struct LimitValues {
  static constexpr int32_t kUnknown = -1;

  std::array<int32_t, kNames<Limit>.size()> all;

  static LimitValues unknown() {
    LimitValues values{};
    values.all.fill(kUnknown);
    return values;
  }
  int32_t& operator[](Limit limit) { return all[static_cast<size_t>(limit)]; }
  int32_t operator[](Limit limit) const { return all[static_cast<size_t>(limit)]; }
};

enum class AccessKind : uint8_t { peer, pool, range };
template <>
inline constexpr auto kNames<AccessKind> = std::to_array<std::string_view>({"peer", "pool",
                                                                            "range"});

enum class HostRegionKind : uint8_t { stack, heap, static_data };
template <>
inline constexpr auto kNames<HostRegionKind> = std::to_array<std::string_view>({"stack", "heap",
                                                                                "static_data"});

namespace segment {

// Once for each context that has a kernel.
struct Device {
  static constexpr Type kType = type_in(Type::first_of_limits, 0);
  uint32_t context;
  uint32_t pageable_memory_access;
};

// After a launch that the driver rejected for its configuration.
struct Limits {
  static constexpr Type kType = type_in(Type::first_of_limits, 1);
  static constexpr uint64_t kCaptured = UINT64_MAX;
  // Its number, or kCaptured.
  uint64_t launch;
  uint32_t thread;
  LimitValues values;
};

// A call that succeeded in letting `device` reach memory, or in ending that.
struct Access {
  static constexpr Type kType = type_in(Type::first_of_limits, 2);
  AccessKind kind;
  uint8_t granted;
  uint32_t thread;
  int32_t device;
  int32_t peer = 0;
  uint64_t address = 0;
  uint64_t size = 0;
};

// It is new, or has grown.
struct HostRegion {
  static constexpr Type kType = type_in(Type::first_of_limits, 3);
  uint64_t start;
  uint64_t end;
  HostRegionKind kind;
};

}  // namespace segment
}  // namespace cudatap
