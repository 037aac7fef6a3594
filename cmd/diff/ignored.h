// The count of what differed and was let pass, by reason. --strict lets nothing pass.
#pragma once

#include <array>
#include <cstdint>

#include "common/format/kinds.h"

namespace cudatap::diff {

enum class Reason : uint8_t {
  tolerance,
  padding,
  unread,
  unused_slot,
  host_address,
  canary,
  pool_block,
  uninitialised,
  varies,
  varying_launch,
  ignore_file,
  ignored_launch
};

}  // namespace cudatap::diff

template <>
inline constexpr auto cudatap::kNames<cudatap::diff::Reason> = std::to_array<std::string_view>(
    {"tolerance", "padding", "unread", "unused_slot", "host_address", "canary", "pool_block",
     "uninitialised", "varies", "varying_launch", "ignore_file", "ignored_launch"});

namespace cudatap::diff {

struct Ignored {
  std::array<uint64_t, kNames<Reason>.size()> counts{};

  uint64_t& operator[](Reason reason) { return counts[static_cast<size_t>(reason)]; }
  uint64_t operator[](Reason reason) const { return counts[static_cast<size_t>(reason)]; }
  void operator+=(const Ignored& more) {
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += more.counts[i];
  }
};

}  // namespace cudatap::diff
