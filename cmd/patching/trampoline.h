// Writes the code of detours.
#pragma once

#include "cmd/added_dwarf/added_dwarf.h"
#include "cmd/patching/detour.h"
#include "cmd/patching/ring_writer.h"

namespace cudatap::patching {

class Trampolines {
 public:
  // `words` is the routine's code as it is to run. With `tests_first`, a detour starts with a test
  // that takes few registers and lets most warps pass, at the cost of longer code.
  Trampolines(machine::Assembler& code, const RoutineFacts& facts,
              const std::vector<machine::Word>& words, uint32_t extra_parameter, bool tests_first);

  // Returns the offset at which it starts. It ends with a branch back.
  uint32_t write(const Detour& detour);
  void finish();

  const cubin_edit::CubinEditor::Moves& moves() const { return moves_; }
  const std::vector<added_dwarf::Origin>& origins() const { return origins_; }
  const std::vector<added_dwarf::Halt>& halts() const { return halts_; }

 private:
  uint32_t run_instruction(uint32_t index);
  void go_back_after(uint32_t index);
  void await_kernel(unsigned cycles_gone);
  void enter(unsigned count = Workspace::kAll);
  void leave();

  void test(const Site& site);
  bool can_test_first(const Step& step) const;
  void test_first(const Step& step);
  void write_before(const Step& step);
  void write_after(const Step& step);
  machine::Register claim(const Stop& stop);
  void write_record(const Stop& stop);
  void write_second_part(const Stop& stop);
  void start_chain(const Stop& first);
  void write_in_chain(const Stop& stop, bool is_second_part);
  void append(const std::vector<computation::NodeRef>& trees);

  machine::Assembler& code_;
  const RoutineFacts& facts_;
  const std::vector<machine::Word>& words_;
  uint32_t extra_parameter_;
  bool tests_first_;
  unsigned latency_;
  RingWriter ring_;
  cubin_edit::CubinEditor::Moves moves_;
  std::vector<added_dwarf::Origin> origins_;
  std::vector<added_dwarf::Halt> halts_;

  // Of the detour that is being written.
  std::optional<Workspace> space_;
  bool entered_ = false;
  // In a chain, from its first record after `enter` until `leave`: the place that it has claimed.
  std::optional<machine::Register> chain_place_;
  // Whether the kernel has had nothing under way since its last instruction.
  bool awaited_ = false;
};

}  // namespace cudatap::patching
