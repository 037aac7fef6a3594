#include "common/base/pattern_cost.h"

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cudatap {
namespace {

constexpr size_t kDeepestGroup = 100;
// Compiling takes the square of their number.
constexpr uint64_t kMostOperators = 2000;
// Each can double the work.
constexpr uint64_t kMostForks = 8;

struct Cost {
  // With its repetitions written out, as the library does.
  uint64_t size = 0;
  // Along one way through it: anchors, and second ways to match nothing.
  uint64_t forks = 0;
  bool may_be_empty = true;
};

constexpr Cost kCharacter{1, 0, false};
constexpr Cost kAnchor{1, 1, true};

Cost followed(const Cost& first, const Cost& second) {
  return {first.size + second.size, first.forks + second.forks,
          first.may_be_empty && second.may_be_empty};
}

Cost either(const Cost& first, const Cost& second) {
  const bool has_two_empty_ways = first.may_be_empty && second.may_be_empty;
  return {first.size + second.size + 1,
          std::max(first.forks, second.forks) + (has_two_empty_ways ? 1 : 0),
          first.may_be_empty || second.may_be_empty};
}

struct Group {
  Cost whole() const {
    const Cost current = followed(before_last, last);
    return has_branches ? either(branches, current) : current;
  }
  void add(const Cost& next) {
    before_last = followed(before_last, last);
    last = next;
  }

  bool has_branches = false;
  Cost branches;
  Cost before_last;
  // What a repetition would be of.
  Cost last;
};

class PatternScanner {
 public:
  explicit PatternScanner(std::string_view expression) : rest_(expression) {}

  const char* scan() {
    while (!rest_.empty()) {
      if (rest_.size() > 1 && rest_[0] == '\\' && rest_[1] >= '1' && rest_[1] <= '9') {
        return "it has a back-reference";
      }
      step();
      if (open_.size() > kDeepestGroup) return "its groups are nested more than 100 deep";
      if (operators_ > kMostOperators) return "it has too many repetitions and alternatives";
      if (open_.back().whole().forks > kMostForks) {
        return "it has too many anchors, or ways to match nothing";
      }
    }
    return nullptr;
  }

  uint64_t operators() const { return operators_; }

 private:
  char take() {
    if (rest_.empty()) return '\0';
    const char next = rest_.front();
    rest_.remove_prefix(1);
    return next;
  }

  void step() {
    Group& group = open_.back();
    const char next = take();
    if (next == '(') {
      ++operators_;
      open_.emplace_back();
    } else if (next == ')' && open_.size() > 1) {
      const Cost whole = group.whole();
      open_.pop_back();
      open_.back().add(whole);
    } else if (next == '|') {
      ++operators_;
      group = {true, group.whole()};
    } else if (next == '*' || next == '?' || next == '+') {
      repeat(next == '+' ? 2 : 1, next != '+');
    } else if (next == '{') {
      take_interval();
    } else if (next == '\\') {
      group.add(std::string_view("bB<>`'").find(take()) != rest_.npos ? kAnchor : kCharacter);
    } else {
      if (next == '[') skip_brackets();
      group.add(next == '^' || next == '$' ? kAnchor : kCharacter);
    }
  }

  void repeat(uint64_t copies, bool is_optional) {
    Cost& last = open_.back().last;
    // In a loop, the library makes a copy for each combination of anchors.
    if (last.may_be_empty) last.forks = 2 * last.forks + 1;
    operators_ += (copies - 1) * last.size + 1;
    last = {copies * last.size + 1, copies * last.forks, last.may_be_empty || is_optional};
  }

  // The library reads "\0" and "\," there as it does "0" and ",".
  uint64_t take_count() {
    uint64_t count = 0;
    for (; !rest_.empty(); take()) {
      const char next = rest_.front();
      if (next == '\\') continue;
      if (next < '0' || next > '9') break;
      count = std::min(10 * count + (next - '0'), kMostOperators + 1);
    }
    return count;
  }

  void take_interval() {
    const uint64_t least = take_count();
    const uint64_t most = take() == ',' ? take_count() : least;
    if (rest_.starts_with('}')) take();
    repeat(std::max(least + 1, most), least == 0);
  }

  // A ] may come first, and also ends [:alpha:], [.a.] and [=a=].
  void skip_brackets() {
    if (rest_.starts_with('^')) take();
    for (bool is_first = true; !rest_.empty(); is_first = false) {
      const char next = take();
      if (next == ']' && !is_first) return;
      if (next != '[' || rest_.substr(0, 1).find_first_of(":.=") != 0) continue;
      const char end[] = {take(), ']'};
      rest_.remove_prefix(std::min(rest_.find(end, 0, 2), rest_.size()));
      take();
      take();
    }
  }

  std::string_view rest_;
  std::vector<Group> open_{1};
  uint64_t operators_ = 0;
};

}  // namespace

PatternCost cost_of_pattern(std::string_view expression) {
  PatternScanner scanner(expression);
  const char* why = scanner.scan();
  return {why, 2048 + 128 * expression.size() + 8 * scanner.operators() * scanner.operators()};
}

}  // namespace cudatap
