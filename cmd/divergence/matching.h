// Which values of one build's thread the other build's thread has too.
#pragma once

#include <span>
#include <unordered_map>
#include <unordered_set>

#include "cmd/divergence/graph.h"

namespace cudatap::divergence {

using Pair = Both<ValueId>;

class Matching {
 public:
  enum class Rounding : uint8_t { counts, is_forgiven };

  // Where rounding is forgiven, a fused sum counts as the unfused one, each of `pardons` as one
  // value, and so does all that both builds then compute from such values in the same way.
  Matching(Both<const Graph*> graphs, Rounding rounding, std::span<const Pair> pardons = {});

  const Graph& operator[](Side side) const { return *graphs_[side]; }

  // Equal for values that count as one. It is the bits, in the good build's rounding.
  uint64_t name(Side side, ValueId value) const { return names_[side][value]; }
  bool agree(Pair pair) const { return name(kGood, pair[kGood]) == name(kBad, pair[kBad]); }
  // Bits that could be there by chance must also have been made in the same way or on the same
  // line.
  bool is_common(Side side, ValueId value) const { return common_[side][value]; }
  bool is_telling(Side side, ValueId value) const;

  // That of a -G build, if there is one, which keeps to the source's order.
  Side longer() const {
    return graphs_[kBad]->moments.size() > graphs_[kGood]->moments.size() ? kBad : kGood;
  }
  bool has_lines() const { return has_lines_; }
  // Else the two may rightly do other work.
  bool is_one_thread() const {
    return graphs_[kGood]->thread == graphs_[kBad]->thread &&
           graphs_[kGood]->shape == graphs_[kBad]->shape;
  }
  // Equal for the same line in both builds, also in a copy of the file. 0 without line tables.
  uint64_t line_key(const sass::SourceLine& line) const;
  uint64_t line_at(Side side, StepId step) const { return line_key(graphs_[side]->line(step)); }
  uint64_t line_of(Side side, ValueId value) const {
    return line_at(side, graphs_[side]->origin(value).step);
  }
  // Whether either build's code has the test of a loop there.
  bool is_loop_line(uint64_t key) const { return loop_lines_.contains(key); }

  // Whether the thread reads, or else writes, this byte of global or shared memory. The offsets of
  // the latter lie below every global address.
  bool touches(Side side, bool reads, uint64_t address) const {
    return bytes_[side][reads ? 1 : 0].contains(address);
  }

 private:
  uint64_t formula(Side side, const Value& value) const;
  void rename(std::span<const Pair> pardons);
  std::vector<uint64_t> marks(Side side, ValueId id) const;

  Both<const Graph*> graphs_;
  bool has_lines_;
  Both<std::vector<uint64_t>> names_;
  Both<std::vector<bool>> common_;
  Both<std::array<std::unordered_set<uint64_t>, 2>> bytes_;
  std::unordered_set<uint64_t> loop_lines_;
  mutable std::unordered_map<const sass::SourceLine*, uint64_t> line_keys_;
};

bool is_commutative(Operation operation);

}  // namespace cudatap::divergence
