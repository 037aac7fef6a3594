// Compares what the buffers of two launches held, and follows a difference to later launches.
#pragma once

#include <optional>

#include "cmd/diff/code_comparison.h"
#include "cmd/diff/comparison.h"
#include "cmd/diff/content_matches.h"
#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/options.h"
#include "cmd/diff/value_comparer.h"

namespace cudatap::diff {

struct Descent {
  // All that differs in the launch came from an earlier difference.
  bool is_inherited = false;
  std::optional<Origin> origin;
};

// Call `compare` and then `settle` for each step, in order.
class ContentComparer {
 public:
  ContentComparer(const Side& a, const Side& b, const AllocationPairing& pairing,
                  const Options& options);

  // Adds mismatches of Aspect::input and Aspect::output. Their `a` and `b` are places.
  void compare(Step step, Findings& findings) {
    if (in_a_) compare_buffers(step, findings);
  }
  // `findings` no longer has those that were excused. This may add one of Aspect::code.
  Descent settle(Step step, Findings& findings) {
    return in_a_ ? settle_buffers(step, findings) : Descent{};
  }
  // For the step that was settled last.
  Change describe(Step step, const Mismatch& mismatch) const;
  // Adds its totals and notes, and what it did not see.
  void finish(Comparison& result);

 private:
  // What could have made a launch's outputs differ.
  struct Causes {
    // Among the mismatches that are left.
    bool in_arguments = false;
    bool in_call = false;
    bool new_input = false;
    bool inherited_input = false;
    bool has_output = false;
    // Of the inputs whose difference was let pass, or is in doubt.
    Standing passed = Standing::equal;
    // The first input that the launches only read, and that differs though nothing has written it.
    const BufferMatch* unwritten = nullptr;
  };
  struct Tally {
    uint64_t count = 0;
    uint64_t first_launch = 0;

    void add(uint64_t more, uint64_t launch);
    std::string of(const char* one, const char* many) const;
  };

  void compare_buffers(Step step, Findings& findings);
  void judge(BufferMatch& match, bool has_other_block) const;
  void let_overwritten_inputs_pass();

  Descent settle_buffers(Step step, Findings& findings);
  Causes find_causes(const Findings& findings);
  Descent classify(const Causes& causes, Findings& findings);
  std::optional<Origin> explain_output();
  void pass_over_trial(Step step);
  void pass_on(Step step, const Causes& causes, Standing of_launch);

  const Side& a_;
  const Side& b_;
  bool is_strict_;
  BufferMatcher matcher_;
  // Empty unless both runs have hashes.
  std::optional<Lineage> in_a_;
  std::optional<Lineage> in_b_;

  // Of the current step.
  BufferMatches matches_;
  CodeRelation code_ = CodeRelation::unhashed;
  bool had_other_call_ = false;
  bool had_other_kernel_ = false;
  // The places in A of the outputs that differ and were not excused.
  std::vector<uint32_t> reported_outputs_;
  std::string caveat_;

  bool has_diverged_ = false;
  uint64_t compared_ = 0;
  uint64_t relocated_ = 0;
  Tally unhashed_;
  Tally unmatched_;
  Tally outside_tensors_;
  Tally inaccessible_;
  Tally partial_;
  Tally doubtful_;
  Tally raced_;
  Tally passed_;
  Tally trials_;
};

}  // namespace cudatap::diff
