#include "cmd/diff/alignment.h"

#include <algorithm>

#include "cmd/diff/anchors.h"

namespace cudatap::diff {
namespace {

using Cost = int64_t;
using Tokens = std::span<const Token>;

// A changed launch costs 9 to 16, and another kernel 22: both less than a removal plus an insertion
// (32, or 24 within longer gaps). Two launches that change places cost more than that.
constexpr Cost kChanged = 8;
constexpr Cost kMostChanged = 16;
constexpr Cost kOtherKernel = 22;
constexpr Cost kGapStart = 4;
constexpr Cost kGap = 12;
// Low enough to draw the surplus to the end, and high enough that a change stays a change.
constexpr Cost kGapAfterCut = 6;

// Long sequences are aligned a window at a time. The end of a window's path is a guess, so only its
// start is kept.
constexpr size_t kWindow = 64;
constexpr size_t kKept = 40;
// Where the path has had a gap every few launches for this long, the sequences are unrelated, and
// no path means much. Small windows then serve until that ends.
constexpr size_t kUnrelatedAfter = 10'000;
constexpr size_t kLaunchesAGap = 8;
constexpr size_t kSmallWindow = 16;
constexpr size_t kSmallKept = 12;
constexpr size_t kLargestTable = size_t{16} << 20;

Cost pair_cost(const Token& a, const Token& b) {
  if (a.kernel != b.kernel) return kOtherKernel;
  if (a.exact == b.exact) return 0;
  // Counts the bytes that differ.
  constexpr uint64_t kOnes = 0x0101010101010101;
  constexpr uint64_t kLow = kOnes * 0x7f;
  const uint64_t bits = a.sketch ^ b.sketch;
  const uint64_t flags = ((((bits & kLow) + kLow) | bits) >> 7) & kOnes;
  return kChanged + std::max<Cost>(1, static_cast<Cost>((flags * kOnes) >> 56));
}

class Aligner {
 public:
  explicit Aligner(const AlignmentOptions& options) : options_(options) {}

  // Appends the alignment of a stretch of each sequence.
  void add(Tokens a, Tokens b, bool reaches_end) {
    a_cut_short_ = reaches_end && options_.a_cut_short;
    b_cut_short_ = reaches_end && options_.b_cut_short;
    size_t suffix = 0;
    skip_equal(a, b);
    while (!a_cut_short_ && !b_cut_short_ && suffix < std::min(a.size(), b.size()) &&
           a[a.size() - 1 - suffix].exact == b[b.size() - 1 - suffix].exact) {
      ++suffix;
    }
    a = a.first(a.size() - suffix);
    b = b.first(b.size() - suffix);
    const bool whole = fits(a.size(), b.size());
    while (!a.empty() && !b.empty()) {
      if (whole) {
        advance(a, b, SIZE_MAX, SIZE_MAX);
      } else if (disorder_ < kUnrelatedAfter) {
        advance(a, b, kWindow, kKept);
      } else {
        advance(a, b, kSmallWindow, kSmallKept);
      }
      skip_equal(a, b);
    }
    cost_ += surplus_cost(a.size(), b.size());
    moves_.insert(moves_.end(), a.size(), Move::only_a);
    moves_.insert(moves_.end(), b.size(), Move::only_b);
    moves_.insert(moves_.end(), suffix, Move::pair);
  }

  bool was_exact() const { return was_exact_; }
  Cost cost() const { return cost_; }
  std::vector<Move> moves() && { return std::move(moves_); }

 private:
  // The best move from a cell, and whether a gap that takes this cell's launch goes on.
  static constexpr uint8_t kMoveMask = 3;
  static constexpr uint8_t kGapInAGoesOn = 4;
  static constexpr uint8_t kGapInBGoesOn = 8;

  bool fits(size_t n, size_t m) const {
    const size_t allowed = std::max(kWindow, options_.cells_per_launch) * (n + m);
    return n * m <= std::min(allowed, std::max(kLargestTable, 2 * (n + m)));
  }

  void skip_equal(Tokens& a, Tokens& b) {
    while (!a.empty() && !b.empty() && a.front().exact == b.front().exact) {
      moves_.push_back(Move::pair);
      disorder_ = 0;
      a = a.subspan(1);
      b = b.subspan(1);
    }
  }

  Cost surplus_cost(size_t n, size_t m) const {
    if (n == m) return 0;
    const auto surplus = static_cast<Cost>(n > m ? n - m : m - n);
    return (n > m ? b_cut_short_ : a_cut_short_) ? surplus * kGapAfterCut
                                                 : kGapStart + surplus * kGap;
  }

  // Gotoh's algorithm over the first n and m launches, from the back, so that ties go to pairs
  // first and gaps last. What lies beyond is priced as more of the same, plus the surplus.
  void fill_table(Tokens a, Tokens b, size_t n, size_t m) {
    const size_t diagonal = std::min(n, m);
    Cost typical = 0;
    for (size_t i = 0; i < diagonal; ++i) typical += pair_cost(a[i], b[i]);
    typical = std::min(kMostChanged, typical / static_cast<Cost>(diagonal));
    const auto beyond = [&](size_t i, size_t j) {
      const size_t pairs = std::min(a.size() - i, b.size() - j);
      return typical * static_cast<Cost>(pairs) + surplus_cost(a.size() - i, b.size() - j);
    };
    constexpr Cost kNever = INT64_MAX / 2;
    table_.resize(n * m);
    best_.resize(m + 1);
    gap_a_.assign(m, kNever);
    for (size_t j = 0; j <= m; ++j) best_[j] = beyond(n, j);
    for (size_t i = n; i-- > 0;) {
      const Token token = a[i];
      uint8_t* const row = &table_[i * m];
      Cost* const best = best_.data();
      Cost* const gaps_a = gap_a_.data();
      Cost after_pair = best[m];
      Cost right = best[m] = beyond(i, m);
      Cost gap_b = kNever;
      for (size_t j = m; j-- > 0;) {
        const Cost below = best[j];
        const int flags =
            (gaps_a[j] < below ? kGapInAGoesOn : 0) | (gap_b < right ? kGapInBGoesOn : 0);
        const Cost gap_a = gaps_a[j] = kGap + std::min(gaps_a[j], below);
        gap_b = kGap + std::min(gap_b, right);
        const Cost paired = after_pair + pair_cost(token, b[j]);
        right = best[j] = std::min(paired, kGapStart + std::min(gap_a, gap_b));
        const Move gap = gap_a <= gap_b ? Move::only_a : Move::only_b;
        row[j] = static_cast<uint8_t>(flags | static_cast<int>(right == paired ? Move::pair : gap));
        after_pair = below;
      }
    }
  }

  void advance(Tokens& a, Tokens& b, size_t window, size_t kept) {
    const size_t n = std::min(a.size(), window);
    const size_t m = std::min(b.size(), window);
    was_exact_ = was_exact_ && window == SIZE_MAX;
    fill_table(a, b, n, m);
    size_t i = 0;
    size_t j = 0;
    Move move = Move::pair;
    for (bool in_gap = false; i < std::min(n, kept) && j < std::min(m, kept);) {
      const uint8_t cell = table_[i * m + j];
      if (!in_gap) move = static_cast<Move>(cell & kMoveMask);
      cost_ += move == Move::pair ? pair_cost(a[i], b[j]) : kGap + (in_gap ? 0 : kGapStart);
      if (move != Move::pair && !in_gap) {
        disorder_ = std::min(disorder_ + kLaunchesAGap, kUnrelatedAfter + kWindow);
      } else if (disorder_ > 0) {
        --disorder_;
      }
      in_gap = (move == Move::only_a && (cell & kGapInAGoesOn) != 0) ||
               (move == Move::only_b && (cell & kGapInBGoesOn) != 0);
      moves_.push_back(move);
      if (move != Move::only_b) ++i;
      if (move != Move::only_a) ++j;
    }
    a = a.subspan(i);
    b = b.subspan(j);
  }

  AlignmentOptions options_;
  bool a_cut_short_ = false;
  bool b_cut_short_ = false;
  bool was_exact_ = true;
  // Rises with each gap, and falls with each other move.
  size_t disorder_ = 0;
  Cost cost_ = 0;
  std::vector<Move> moves_;
  std::vector<uint8_t> table_;
  std::vector<Cost> best_;
  std::vector<Cost> gap_a_;
};

}  // namespace

std::vector<Move> align(Tokens a, Tokens b, const AlignmentOptions& options) {
  Aligner plain(options);
  plain.add(a, b, true);
  if (plain.was_exact()) return std::move(plain).moves();

  // Windows cannot see past a long gap, and anchors can. But anchors also mislead, as when a
  // counter starts from another value, so the cheaper alignment wins.
  const std::vector<Anchor> anchors = find_anchors(a, b);
  if (anchors.empty()) return std::move(plain).moves();
  Aligner anchored(options);
  Anchor from;
  for (const Anchor& to : anchors) {
    anchored.add(a.subspan(from.a, to.a - from.a), b.subspan(from.b, to.b - from.b), false);
    from = to;
  }
  anchored.add(a.subspan(from.a), b.subspan(from.b), true);
  return std::move(anchored.cost() < plain.cost() ? anchored : plain).moves();
}

}  // namespace cudatap::diff
