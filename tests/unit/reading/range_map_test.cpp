#include "cmd/check/range_map.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

namespace cudatap::testing {
namespace {

TEST(RangeMap, AgreesWithAnArrayAfterAnyChanges) {
  std::mt19937 random(1);
  check::RangeMap<unsigned> map(0);
  // The last stands for all the addresses from there on.
  std::array<unsigned, 33> model{};
  for (int round = 0; round < 500; ++round) {
    const size_t start = random() % (model.size() - 1);
    const size_t size = std::min<size_t>(random() % 9, model.size() - 1 - start);
    const auto value = static_cast<unsigned>(random() % 3);
    map.set(start, size, value);
    std::fill_n(model.begin() + start, size, value);
    for (size_t at = 0; at < model.size(); ++at) {
      size_t next = at;
      while (next + 1 < model.size() && model[next] == model[at]) ++next;
      ASSERT_EQ(map.at(at), model[at]) << "round " << round << ", address " << at;
      ASSERT_EQ(map.after(at), model[next]) << "round " << round << ", address " << at;
    }
  }
}

}  // namespace
}  // namespace cudatap::testing
