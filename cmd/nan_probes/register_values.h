// Which values the registers hold, as the blocks of a kernel are gone through in their order.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "cmd/nan_probes/blocks.h"
#include "cmd/nan_probes/value_graph.h"

namespace cudatap::nan_probes {

class RegisterValues {
 public:
  RegisterValues(const Blocks& blocks, ValueGraph& graph);

  void start_block(uint32_t block);
  // Between these two, read() gives what the instruction sees if its guard lets it run.
  void start_instruction(const decoding::Decoded& instruction);
  void end_instruction(const decoding::Decoded& instruction);
  void end_block(const decoding::Decoded& last);

  Halves read(size_t place);
  // It takes effect at the instruction's end.
  void write(size_t place, Halves value) { writes_.emplace_back(place, value); }

  // Ties what blocks found in registers to what the blocks before them left there.
  void finish();

 private:
  // One value of a predicate. The lowest bit negates it.
  using Condition = uint32_t;
  static constexpr ValueId kAsAtHead = UINT32_MAX;
  // By half of a register
  using State = std::vector<ValueId>;

  Condition condition_of(const decoding::Guard& guard);
  ValueId given(ValueId value, std::optional<Condition> condition) const;
  ValueId at_head(uint32_t head, size_t half);
  ValueId left_by(uint32_t block, size_t half);

  const Blocks& blocks_;
  ValueGraph& graph_;

  // By block. Its head is the first of a row of blocks that can only be entered there.
  std::vector<uint32_t> heads_;
  std::vector<State> left_;
  std::map<std::pair<uint32_t, size_t>, ValueId> at_heads_;
  std::vector<std::pair<uint32_t, size_t>> untied_;
  // Copies with two inputs, of which the condition chooses the first.
  std::unordered_map<ValueId, Condition> choices_;

  uint32_t block_ = 0;
  State state_;
  std::map<std::pair<computation::RegisterFile, uint8_t>, Condition> predicates_;
  Condition next_condition_ = 0;
  // Branches that were not taken have shown that these hold.
  std::set<Condition> shown_;
  std::optional<Condition> guard_;
  std::vector<std::pair<size_t, Halves>> writes_;
};

}  // namespace cudatap::nan_probes
