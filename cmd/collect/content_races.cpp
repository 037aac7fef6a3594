#include "cmd/collect/content_races.h"

#include <algorithm>

namespace cudatap {
namespace {

// More than the driver lets a few streams get ahead of each other.
constexpr size_t kAccessesRemembered = 16384;

bool conflict(const ContentRaces::Access& earlier, const ContentRaces::Access& later) {
  return earlier.allocation == later.allocation && (earlier.changes || later.changes) &&
         later.start < earlier.end && earlier.offset < later.offset + later.size &&
         later.offset < earlier.offset + earlier.size;
}

}  // namespace

std::optional<uint64_t> ContentRaces::add(const Access& access) {
  std::optional<uint64_t> first;
  for (auto entry = recent_.rbegin(); entry != recent_.rend() && entry->latest_end > access.start;
       ++entry) {
    const std::optional<uint64_t> launch =
        entry->access.launch ? entry->access.launch : access.launch;
    if (launch && conflict(entry->access, access)) {
      first = std::min(*launch, first.value_or(*launch));
    }
  }
  recent_.push_back(
      {access, std::max(access.end, recent_.empty() ? 0 : recent_.back().latest_end)});
  if (recent_.size() > kAccessesRemembered) recent_.pop_front();
  return first;
}

}  // namespace cudatap
