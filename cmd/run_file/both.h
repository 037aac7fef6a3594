// Does the same work for two runs at once.
#pragma once

#include <future>
#include <utility>

namespace cudatap::run_file {

// The two calls must change nothing that they share. `launches` is how many they work on.
template <class First, class Second>
auto both(size_t launches, const First& first, const Second& second) {
  // Below this, a second thread gains nothing that can be noticed.
  const bool at_once = launches >= 20'000;
  // With both policies, a process that may start no thread makes one call after the other.
  auto other = std::async(
      at_once ? std::launch::async | std::launch::deferred : std::launch::deferred, second);
  auto own = first();
  return std::pair(std::move(own), other.get());
}

}  // namespace cudatap::run_file
