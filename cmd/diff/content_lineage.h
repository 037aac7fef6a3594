// Follows a buffer back through both runs, to tell why its hashes differ at a launch.
#pragma once

#include <string>
#include <vector>

#include "cmd/run_file/contents.h"

namespace cudatap::diff {

// How a buffer of one run stands to its counterpart. A later value outweighs an earlier one.
enum class Standing : uint8_t {
  equal,
  // They differ only in leftovers: bytes that nothing has written for this use.
  alike,
  doubtful,
  // It differs through a difference that was let pass.
  excused,
  different
};

// One run's buffers, as far as the comparison has come.
class Lineage {
 public:
  using Use = run_file::BufferUse;
  using Write = run_file::BufferWrite;

  // What became of a buffer since it was last compared.
  struct History {
    Standing standing = Standing::equal;
    // The latest first, without those that were written over.
    std::vector<const Write*> writes;
    // How many of them came after the last launch that pointed to it.
    size_t fresh_writes = 0;
    // That comparison's pair. kNoId if there was none, and empty if a write has replaced it all.
    std::optional<run::Id> pair;
    // Uses with no counterpart lie in between, and some of the writes may have been for those.
    bool has_lone_uses = false;
    // It was never compared, and no launch has changed it.
    bool is_new = false;
    // Its hash changed between two launches, with no copy or memset.
    bool has_unseen_write = false;
  };

  explicit Lineage(const run_file::Run& run);

  const run_file::Contents& contents() const { return contents_; }

  // `pair` is a number that the use shares only with its counterpart.
  void set_compared(const Use& use, Standing after, run::Id pair) {
    states_[id(use)] = {after, false, pair};
  }
  bool is_compared(const Use& use) const { return states_[id(use)].is_compared(); }
  // For a use with no counterpart. It counts only if the launch changed the buffer.
  void set_alone(const Use& use, Standing after) { states_[id(use)] = {after}; }
  // What an autotuner's trial writes is a leftover like any other.
  void set_trial(const Use& use) { states_[id(use)] = {Standing::alike, true}; }

  History history(const Use& use) const;
  // Of the bytes that a write brought.
  Standing standing_of(const Write& write) const;
  // Whether this run wrote the same data anywhere. `other` has a hash.
  bool has_write_like(const Write& other) const;
  // "a copy from the host", "launch 3". Empty if nothing has written it.
  std::string last_writer(const Use& use) const;
  static std::string writer(const Write& write);
  // A hash of what the host has written so far to memory that no launch points to. A kernel may
  // read that all the same, as it does a __device__ variable.
  uint64_t stray_writes_before(const Use& use) const;

 private:
  struct StrayWrite {
    uint32_t position;
    // With those before it.
    uint64_t sum;
  };
  struct State {
    Standing after = Standing::doubtful;
    bool is_trial = false;
    run::Id pair = run_file::kNoId;

    bool is_compared() const { return pair != run_file::kNoId; }
  };

  run::Id id(const Use& use) const { return contents_.id_of(use); }
  std::span<const Write> writes_before(const Use& use) const;
  Standing first_standing(run::Id allocation) const;

  const run_file::Run& run_;
  const run_file::Contents& contents_;
  // By use.
  std::vector<State> states_;
  std::vector<StrayWrite> stray_writes_;
  // Sorted. Made at the first need.
  mutable std::vector<uint64_t> write_hashes_;
};

struct InputJudgement {
  Standing standing = Standing::equal;
  // It is `different`, and no earlier difference explains that.
  bool is_origin = false;
  // No launch, copy or memset that was seen has written it.
  bool is_unwritten = false;
  // A's write that brought the difference, where that is known.
  const Lineage::Write* write = nullptr;
};

InputJudgement judge_input(const Lineage& in_a, const Lineage::Use& a, const Lineage& in_b,
                           const Lineage::Use& b);

enum class OutputJudgement : uint8_t {
  equal,
  // The launches did the same to it, or nothing.
  as_input,
  unknown,
  different
};

OutputJudgement judge_output(const Lineage::Use& a, const Lineage::Use& b, Standing input);

}  // namespace cudatap::diff
