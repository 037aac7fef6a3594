// Recovers what registers held before an instruction that faulted.
//
// A warp runs on until it needs the instruction's result or the fault reaches it, and a load often
// overwrites its own address. So a register of the dump counts only if nothing can have written it
// since. Otherwise it is computed again from what it was made of, or the later sums are undone.
#pragma once

#include <map>
#include <set>

#include "cmd/control_flow/control_flow.h"
#include "cmd/post_mortem/integer_model.h"

namespace cudatap::post_mortem {

// All numbers are indices of instructions.
class Rewind {
 public:
  // `stopped` is the one that the warp was to run next.
  Rewind(const decoding::Routine& routine, uint32_t faulted, uint32_t stopped);

  // `dumped` has the thread's registers as the dump has them. The second tells whether the
  // instruction's guard let it run.
  Word before_fault(Register wanted, const Sources& dumped);
  std::optional<bool> ran(const Sources& dumped);

  // The warp may have gone round a loop, and run the instruction again.
  bool may_have_repeated() const { return may_have_repeated_; }
  // The offsets in bank 0 that `registers` are computed from, but not through memory.
  std::set<uint32_t> origins(const std::vector<Register>& registers, const Sources& dumped);
  // Whether a warp that has run the instruction can stand where this one stopped.
  bool has_passed() const { return has_passed_; }

  static constexpr uint32_t kEntry = UINT32_MAX;
  // Those whose result `at` can see. kEntry stands for the caller.
  const std::vector<uint32_t>& writers_before(uint32_t at, Register target);
  const control_flow::Flow& flow() const { return flow_; }

 private:
  class Search;

  void trace_back();
  void trace_on(uint32_t stopped);
  bool writes(uint32_t at, Register target) const;
  bool is_written_after_trace(Register target);
  bool is_written_from(uint32_t at, Register target);

  const decoding::Routine& routine_;
  const control_flow::Flow flow_;
  const uint32_t faulted_;
  // What is known to have run last, in order, and the place of the faulting instruction in it.
  std::vector<uint32_t> trace_;
  size_t fault_in_trace_ = 0;
  // What may have run after that.
  std::vector<uint32_t> later_;
  bool may_have_repeated_ = false;
  bool has_passed_ = true;
  std::map<std::pair<uint32_t, Register>, bool> written_from_;
  std::map<std::pair<uint32_t, Register>, std::vector<uint32_t>> writers_;
};

}  // namespace cudatap::post_mortem
