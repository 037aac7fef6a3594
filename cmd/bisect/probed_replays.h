// Answers the walk's questions by probing replays.
#pragma once

#include "cmd/bisect/replays.h"
#include "cmd/divergence/evidence.h"

namespace cudatap::bisect {

class ProbedReplays : public divergence::Evidence {
 public:
  // Runs nvdisasm. A trace has at most `most_records`.
  ProbedReplays(const Replays& replays, Children& children, uint64_t most_records);

  const traces::Code& code(Side side) const override { return *codes_[side]; }
  divergence::Shape shape(Side side) const override;
  Both<traces::Log> writes(const Both<divergence::Spot>& spots) override;
  Both<const traces::Trace*> trace(const Both<traces::Thread>& threads) override;

  bool has_cut_a_trace() const { return has_cut_; }

 private:
  struct Question {
    std::string purpose;
    std::string at;
    std::string condition;
  };

  Both<traces::Log> ask(const Both<std::optional<Question>>& questions, std::string_view subject);
  Question question_about(Side side, const traces::Thread& thread) const;

  const Replays& replays_;
  Children& children_;
  uint64_t most_records_;
  Both<std::unique_ptr<traces::Code>> codes_;
  Both<std::map<traces::Thread, traces::Trace>> traces_;
  unsigned asked_ = 0;
  bool has_cut_ = false;
};

}  // namespace cudatap::bisect
