#include "cmd/diff/anchors.h"

#include <algorithm>
#include <utility>

#include "cmd/diff/mix.h"

namespace cudatap::diff {
namespace {

// Single launches agree by chance: with a doubled time step, every other time does.
constexpr size_t kStretch = 8;
// Chosen by key, so that both sequences keep the same ones.
constexpr uint64_t kKeepOneIn = 8;

using Occurrence = std::pair<uint64_t, size_t>;

std::vector<Occurrence> unique_stretches(std::span<const Token> tokens) {
  std::vector<Occurrence> all;
  for (size_t start = 0; start + kStretch <= tokens.size(); ++start) {
    uint64_t key = 0;
    for (size_t i = 0; i < kStretch; ++i) key += tokens[start + i].exact * (2 * i + 1);
    key = mix(0, key);
    if (key % kKeepOneIn == 0) all.emplace_back(key, start);
  }
  std::sort(all.begin(), all.end());
  std::vector<Occurrence> unique;
  for (size_t i = 0; i < all.size(); ++i) {
    const bool repeats = (i > 0 && all[i - 1].first == all[i].first) ||
                         (i + 1 < all.size() && all[i + 1].first == all[i].first);
    if (!repeats) unique.push_back(all[i]);
  }
  return unique;
}

std::vector<Anchor> longest_rising(const std::vector<Anchor>& anchors) {
  // ends[k] is the lowest anchor that ends a rising chain of k + 1.
  std::vector<size_t> ends;
  std::vector<size_t> previous(anchors.size());
  for (size_t i = 0; i < anchors.size(); ++i) {
    const auto end = std::partition_point(ends.begin(), ends.end(),
                                          [&](size_t k) { return anchors[k].b < anchors[i].b; });
    if (end != ends.begin()) previous[i] = *(end - 1);
    if (end == ends.end()) {
      ends.push_back(i);
    } else {
      *end = i;
    }
  }
  std::vector<Anchor> chain(ends.size());
  for (size_t k = chain.size(), i = ends.empty() ? 0 : ends.back(); k-- > 0; i = previous[i]) {
    chain[k] = anchors[i];
  }
  return chain;
}

}  // namespace

std::vector<Anchor> find_anchors(std::span<const Token> a, std::span<const Token> b) {
  const std::vector<Occurrence> in_b = unique_stretches(b);
  std::vector<Anchor> anchors;
  auto other = in_b.begin();
  for (const auto& [key, start] : unique_stretches(a)) {
    while (other != in_b.end() && other->first < key) ++other;
    if (other != in_b.end() && other->first == key) anchors.push_back({start, other->second});
  }
  std::sort(anchors.begin(), anchors.end(), [](Anchor x, Anchor y) { return x.a < y.a; });
  return longest_rising(anchors);
}

}  // namespace cudatap::diff
