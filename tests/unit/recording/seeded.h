// Runs a property on many seeds, and names the first one that fails. CUDATAP_SEED is where they
// start, and CUDATAP_SEEDS how many there are.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "common/base/bytes.h"

namespace cudatap::testing {

// The standard's distributions are left alone, since they differ between libraries.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  uint32_t below(size_t limit) { return static_cast<uint32_t>(bits() % limit); }
  bool one_in(size_t count) { return below(count) == 0; }

  ByteBuffer bytes(size_t size) {
    ByteBuffer made(size);
    for (std::byte& each : made) each = static_cast<std::byte>(bits());
    return made;
  }

  // The numbers below `count`, in any order.
  std::vector<uint32_t> order(size_t count) {
    std::vector<uint32_t> made;
    for (uint32_t i = 0; i < count; ++i) made.insert(made.begin() + below(i + 1), i);
    return made;
  }

 private:
  std::mt19937_64 engine_;
};

inline void for_many_seeds(uint64_t count, void (*property)(Random&)) {
  const auto setting = [](const char* name, uint64_t otherwise) -> uint64_t {
    const char* value = std::getenv(name);
    return value != nullptr ? std::strtoull(value, nullptr, 10) : otherwise;
  };
  const uint64_t first = setting("CUDATAP_SEED", 1);
  count = setting("CUDATAP_SEEDS", count);
  for (uint64_t seed = first; seed - first < count && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("CUDATAP_SEED=" + std::to_string(seed));
    Random random(seed);
    EXPECT_NO_THROW(property(random));
  }
}

}  // namespace cudatap::testing
