#include "cmd/ordering/accesses.h"

#include <bit>

namespace cudatap::ordering {

void Accesses::add(const Access& access) {
  // One that is missed here only takes room until it is next visited.
  constexpr size_t kMostCompared = 16;
  std::vector<Access>& here =
      by_width_[static_cast<int>(std::bit_width(access.size))][access.start];
  for (Access& earlier : std::span(here).last(std::min(here.size(), kMostCompared))) {
    if (earlier.work.stream == access.work.stream && earlier.size == access.size &&
        earlier.by == access.by && earlier.place == access.place &&
        earlier.kernel == access.kernel && earlier.is_doubtful == access.is_doubtful &&
        earlier.is_beyond == access.is_beyond) {
      earlier = access;
      return;
    }
  }
  here.push_back(access);
}

uint64_t Accesses::visit(uint64_t start, uint64_t size,
                         const std::function<bool(const Access&)>& is_spent) {
  uint64_t seen = 0;
  for (auto& [width, all] : by_width_) {
    const uint64_t longest = width == 0 ? 0 : UINT64_MAX >> (64 - width);
    auto here = all.lower_bound(start - std::min(start, longest));
    while (here != all.end() && (here->first < start || here->first - start < size)) {
      seen += here->second.size();
      std::erase_if(here->second,
                    [&](const Access& one) { return one.overlaps(start, size) && is_spent(one); });
      here = here->second.empty() ? all.erase(here) : std::next(here);
    }
  }
  return seen;
}

}  // namespace cudatap::ordering
