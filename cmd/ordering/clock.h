// Vector clocks that share their unchanged parts, so that thousands of streams cost little.
#pragma once

#include <memory>
#include <vector>

#include "cmd/run_file/run.h"

namespace cudatap::ordering {

using run::Id;
using run_file::kNoId;

// A piece of work in a stream. Positions count the timeline's steps from 1, so 0 is before all.
struct Point {
  Id stream = 0;
  uint64_t position = 0;
};

// For each stream, the position up to which its work comes first. A copy takes constant time.
class Clock {
  friend class Clocks;
  struct Node;

  std::shared_ptr<Node> root_;
};

// Works on the clocks of one run, and keeps the host's own: the work that is known to be over. That
// comes before all that is submitted from then on, so a clock may forget it.
class Clocks {
 public:
  explicit Clocks(size_t streams);

  bool is_over(Point point) const { return point.position <= over_[point.stream]; }
  bool is_over_or_in(const Clock& clock, Point point) const;

  void add(Clock& clock, Point point) const;
  void add(Clock& clock, const Clock& other) const;
  void declare_over(const Clock& clock);

 private:
  using Link = std::shared_ptr<Clock::Node>;

  static Link with(const Link& node, int level, Point point);
  static Link joined(const Link& a, const Link& b, int level);
  void declare_over(Clock::Node* node, int level, size_t prefix);

  // That of the root. The leaves have 0.
  int top_ = 0;
  std::vector<uint64_t> over_;
};

}  // namespace cudatap::ordering
