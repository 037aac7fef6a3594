// Computes the address that a thread gives an instruction, from the code and the launch alone.
//
// A warp can exit before its last store faults, and the dump then has no register of it. But most
// such addresses are made only of the thread's index and the launch's arguments.
#pragma once

#include "cmd/post_mortem/memory_access.h"

namespace cudatap::post_mortem {

struct LaunchValues {
  unsigned sm = 0;
  run::Dimensions grid{};
  run::Dimensions block{};
  uint32_t parameter_base = 0;
  Bytes parameters;
  // Empty where they are not known.
  Bytes constants;
};

class AddressFormula {
 public:
  // `operand` is of the instruction with the index `at`.
  AddressFormula(const decoding::Routine& routine, uint32_t at, const decoding::Operand& operand,
                 const LaunchValues& launch);

  run::FaultedAccess access();
  // Nothing where the thread does not run the instruction, or the address depends on more.
  std::optional<uint64_t> address(const run::Dimensions& block, const run::Dimensions& thread);
  // For the last thread, a condition on the way there could not be computed.
  bool may_not_run() const { return may_not_run_; }

 private:
  struct Value {
    Word word;
    bool varies = false;
    // The number of the thread that it was computed for.
    uint64_t turn = 0;
  };
  // The way to the instruction is open only where the guard of `at` has this outcome.
  struct Condition {
    uint32_t at;
    bool runs;
  };

  void find_conditions();
  bool is_on_every_way(uint32_t at) const;
  Word before(uint32_t at, Register wanted, bool& varies);

  const decoding::Routine& routine_;
  const uint32_t at_;
  const decoding::Operand& operand_;
  const LaunchValues launch_;
  Rewind rewind_;
  Sources sources_;
  std::vector<Condition> conditions_;
  bool has_other_conditions_ = false;
  bool may_not_run_ = false;
  std::map<std::pair<uint32_t, Register>, Value> results_;
  uint64_t turn_ = 0;
  size_t depth_ = 0;
};

}  // namespace cudatap::post_mortem
