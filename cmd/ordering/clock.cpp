#include "cmd/ordering/clock.h"

#include <algorithm>
#include <array>

namespace cudatap::ordering {
namespace {

constexpr int kDigitBits = 3;
constexpr size_t kBranches = 1 << kDigitBits;

size_t digit_of(Id stream, int level) {
  return (uint64_t{stream} >> (level * kDigitBits)) % kBranches;
}

}  // namespace

// A trie by the digits of a stream's id. Only `is_over` changes once a node is shared.
struct Clock::Node {
  std::array<std::shared_ptr<Node>, kBranches> branches;
  std::array<uint64_t, kBranches> positions{};
  bool is_over = false;

  bool holds_the_same(const Node& other) const {
    return positions == other.positions && branches == other.branches;
  }
};

Clocks::Clocks(size_t streams) : over_(streams) {
  for (size_t room = kBranches; room < streams; room *= kBranches) ++top_;
}

bool Clocks::is_over_or_in(const Clock& clock, Point point) const {
  if (is_over(point)) return true;
  const Clock::Node* node = clock.root_.get();
  for (int level = top_; node != nullptr && level > 0; --level) {
    node = node->branches[digit_of(point.stream, level)].get();
  }
  return node != nullptr && point.position <= node->positions[digit_of(point.stream, 0)];
}

Clocks::Link Clocks::with(const Link& node, int level, Point point) {
  Link copy = std::make_shared<Clock::Node>(node && !node->is_over ? *node : Clock::Node());
  const size_t digit = digit_of(point.stream, level);
  if (level == 0) {
    copy->positions[digit] = point.position;
  } else {
    copy->branches[digit] = with(copy->branches[digit], level - 1, point);
  }
  return copy;
}

void Clocks::add(Clock& clock, Point point) const {
  if (!is_over_or_in(clock, point)) clock.root_ = with(clock.root_, top_, point);
}

Clocks::Link Clocks::joined(const Link& a, const Link& b, int level) {
  if (!a || a == b || a->is_over) return b;
  if (!b || b->is_over) return a;
  Clock::Node both;
  for (size_t digit = 0; digit < kBranches; ++digit) {
    if (level == 0) {
      both.positions[digit] = std::max(a->positions[digit], b->positions[digit]);
    } else {
      both.branches[digit] = joined(a->branches[digit], b->branches[digit], level - 1);
    }
  }
  // Taking over the other's node makes the next join of the two stop here.
  if (both.holds_the_same(*b)) return b;
  return both.holds_the_same(*a) ? a : std::make_shared<Clock::Node>(std::move(both));
}

void Clocks::add(Clock& clock, const Clock& other) const {
  clock.root_ = joined(clock.root_, other.root_, top_);
}

void Clocks::declare_over(Clock::Node* node, int level, size_t prefix) {
  if (node == nullptr || node->is_over) return;
  node->is_over = true;
  for (size_t digit = 0; digit < kBranches; ++digit) {
    const size_t index = prefix * kBranches + digit;
    if (level > 0) {
      declare_over(node->branches[digit].get(), level - 1, index);
    } else if (node->positions[digit] != 0) {
      over_[index] = std::max(over_[index], node->positions[digit]);
    }
  }
}

void Clocks::declare_over(const Clock& clock) {
  declare_over(clock.root_.get(), top_, 0);
}

}  // namespace cudatap::ordering
