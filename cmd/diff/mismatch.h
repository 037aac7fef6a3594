// Where two launches differ. No text is made here, since most mismatches only get counted.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cmd/diff/ignored.h"
#include "cmd/diff/mix.h"
#include "cmd/run_file/baseline.h"

namespace cudatap::diff {

using run_file::Aspect;

enum class Cause : uint8_t {
  value,
  // The pointers lead to allocations that are not partners.
  buffer,
  // The variable's size, presence or readability.
  shape
};

// The part of a variable that differs: a scalar, an address, a descriptor or an untyped word.
struct Piece {
  uint32_t at = 0;
  uint32_t size = 0;
  // Of a bit field, in the byte at `at`.
  uint8_t bit_offset = 0;
  // A bit in it that differs, from the variable's start. It tells the members of a union apart.
  uint32_t first_difference = 0;
};

struct Mismatch {
  Aspect subject = Aspect::launch;
  Cause cause = Cause::value;
  // Which attribute, argument, constant or buffer of the launch; kNoId where that run lacks it.
  uint32_t a = run_file::kNoId;
  uint32_t b = run_file::kNoId;
  Piece piece;
  // For Cause::buffer, the partners that A's and B's allocation had.
  run::Id partner_in_b = run_file::kNoId;
  run::Id partner_in_a = run_file::kNoId;
  // Only with --strict: why it would have been ignored.
  std::optional<Reason> excuse;
};

// A launch's own mismatches, and those of its constants. Many launches share the latter, so they
// are never copied.
class Mismatches {
 public:
  void add(const Mismatch& mismatch);
  // Those that `constants` has as its own.
  void set_constants(const Mismatches& constants);
  void clear();
  // Of its own.
  template <class Predicate>
  void remove_if(Predicate is_removed) {
    if (own_.size() == 0) return;
    std::vector<Mismatch>& list = own_.writable();
    std::erase_if(list, is_removed);
    own_.places = 0;
    for (const Mismatch& mismatch : list) own_.note_place(mismatch);
  }

  std::span<const Mismatch> own() const { return own_.view(); }
  // As they were set. While the result lives, the address of its list stands for its content.
  Mismatches constants() const;
  bool has(Aspect subject) const;
  // The first few hundred of both kinds, by subject.
  std::vector<Mismatch> kept() const;
  uint64_t count() const { return own_.size() + constants_.size(); }
  // Equal for launches that differ in the same places.
  uint64_t places() const { return mix(own_.places, constants_.places); }

 private:
  // Copied on writing.
  struct List {
    std::shared_ptr<std::vector<Mismatch>> entries;
    uint64_t places = 0;

    size_t size() const { return entries ? entries->size() : 0; }
    std::span<const Mismatch> view() const {
      return entries ? std::span<const Mismatch>(*entries) : std::span<const Mismatch>();
    }
    std::vector<Mismatch>& writable();
    void note_place(const Mismatch& mismatch);
  };

  List own_;
  List constants_;
};

}  // namespace cudatap::diff
