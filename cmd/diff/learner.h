// Makes a baseline of run A, from its comparisons with other good runs.
#pragma once

#include <map>
#include <set>
#include <string>

#include "cmd/diff/choices.h"
#include "cmd/diff/pool_moves.h"
#include "cmd/diff/stretch_learner.h"
#include "cmd/diff/value_learner.h"

namespace cudatap::diff {

// How much varied, in launches of A.
struct Lessons {
  struct Launches {
    uint64_t count = 0;
    // An index into the run's launches.
    uint32_t first = kNoId;
  };

  // An argument, a constant or the configuration.
  Launches values;
  // More than half of the bytes of the arguments.
  Launches blind;
  // What a buffer held afterwards.
  Launches results;
  // Some other run lacked them, or ran another kernel. Trials are not among them.
  Launches lacking;
  uint64_t trials = 0;
  // The most that one other run made and A did not.
  uint64_t extra = 0;
};

class Learner {
 public:
  // `run` is A in each comparison, and must outlive this.
  explicit Learner(const run_file::Run& run);

  // Excuses calls these for each comparison: `observe` for each step.
  void begin_comparison(StepOrders& orders, Choices& choices);
  void observe(const Side& a, const Side& b, Step step, const Mismatches& mismatches,
               bool is_choice);
  void observe_move(Id pool) { pools_.insert(pool); }
  void end_comparison(const PoolMoves& moves);

  run_file::Baseline baseline() const;
  Lessons lessons() const;

 private:
  ValueLearner values_;
  StretchLearner stretches_;
  uint64_t runs_ = 1;
  bool choices_vary_ = false;
  // By the marker's name: whether the order varied too.
  std::map<std::string, bool> trials_;
  std::set<Id> pools_;
  // By launch.
  std::vector<bool> is_trial_;
  std::vector<bool> was_lacking_;
  uint64_t extra_ = 0;
  uint64_t most_extra_ = 0;
};

}  // namespace cudatap::diff
