// The enumerations that segments and run files share. docs/run-format.md gives their meanings.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace cudatap {

// An enumeration's spellings in the file, in the order of its values.
template <class Enum>
inline constexpr std::array<std::string_view, 0> kNames{};

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<size_t>(value));
}

enum class StreamKind : uint8_t { legacy, per_thread, created };
template <>
inline constexpr auto kNames<StreamKind> = std::to_array<std::string_view>({"legacy", "per_thread",
                                                                            "created"});

enum class CodeSource : uint8_t { cubin, fatbin, cupti, ptx, unknown };
template <>
inline constexpr auto kNames<CodeSource> =
    std::to_array<std::string_view>({"cubin", "fatbin", "cupti", "ptx", "unknown"});

enum class ConstantUse : uint8_t { none, unread, read, unknown };
template <>
inline constexpr auto kNames<ConstantUse> = std::to_array<std::string_view>({"none", "unread",
                                                                             "read", "unknown"});

enum class LaunchApi : uint8_t { plain, ex, cooperative, legacy };
template <>
inline constexpr auto kNames<LaunchApi> =
    std::to_array<std::string_view>({"plain", "ex", "cooperative", "legacy"});

enum class MemoryKind : uint8_t { host, device, array, unified };
template <>
inline constexpr auto kNames<MemoryKind> = std::to_array<std::string_view>({"host", "device",
                                                                            "array", "unified"});

enum class TensorMapKind : uint8_t { tiled, im2col, im2col_wide };
template <>
inline constexpr auto kNames<TensorMapKind> = std::to_array<std::string_view>({"tiled", "im2col",
                                                                               "im2col_wide"});

enum class AllocationKind : uint8_t {
  device,
  pitched,
  async,
  managed,
  pinned,
  registered,
  reserved,
  imported,
  graph,
  symbol,
  tensor
};
template <>
inline constexpr auto kNames<AllocationKind> = std::to_array<std::string_view>(
    {"device", "pitched", "async", "managed", "pinned", "registered", "reserved", "imported",
     "graph", "symbol", "tensor"});

}  // namespace cudatap
