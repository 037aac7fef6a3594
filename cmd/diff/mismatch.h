// Where two launches differ. No text is made here, since most mismatches only get counted.
#pragma once

#include <cstdint>
#include <vector>

#include "cmd/diff/mix.h"
#include "cmd/run_file/run.h"

namespace cudatap::diff {

enum class Subject : uint8_t {
  launch,
  kernel,
  grid,
  block,
  shared,
  cooperative,
  device,
  stream,
  attribute,
  argument,
  constant,
  result,
  // These three only where both runs have hashes. The last two are a buffer before and after.
  code,
  input,
  output
};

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
  Subject subject = Subject::launch;
  Cause cause = Cause::value;
  // Which attribute, argument, constant or buffer of the launch; kNoId where that run lacks it.
  uint32_t a = run_file::kNoId;
  uint32_t b = run_file::kNoId;
  Piece piece;
  // For Cause::buffer, the partners that A's and B's allocation had.
  run::Id partner_in_b = run_file::kNoId;
  run::Id partner_in_a = run_file::kNoId;
};

// All are counted, and the first few hundred kept.
class Mismatches {
 public:
  void add(const Mismatch& mismatch) {
    const auto what = static_cast<uint64_t>(mismatch.subject) << 16 |
                      static_cast<uint64_t>(mismatch.cause) << 8 | mismatch.piece.bit_offset;
    places_ =
        mix(mix(places_, what << 32 | mismatch.piece.at), uint64_t{mismatch.a} << 32 | mismatch.b);
    if (count_++ < kKept) kept_.push_back(mismatch);
  }
  void add(const Mismatches& more) {
    if (more.count_ == 0) return;
    places_ = mix(places_, more.places_);
    count_ += more.count_;
    for (size_t i = 0; i < more.kept_.size() && kept_.size() < kKept; ++i) {
      kept_.push_back(more.kept_[i]);
    }
  }
  void clear() {
    kept_.clear();
    count_ = places_ = 0;
  }

  const std::vector<Mismatch>& kept() const { return kept_; }
  uint64_t count() const { return count_; }
  // Equal for launches that differ in the same places.
  uint64_t places() const { return places_; }

 private:
  static constexpr size_t kKept = 256;

  std::vector<Mismatch> kept_;
  uint64_t count_ = 0;
  uint64_t places_ = 0;
};

}  // namespace cudatap::diff
