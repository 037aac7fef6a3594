#include "cmd/diff/content_matches.h"

#include <utility>

namespace cudatap::diff {

const BufferPointer* BufferMatcher::at_same_place(const BufferPointer& pointer) const {
  const auto there =
      std::ranges::lower_bound(pointers_b_, pointer.place, {}, &BufferPointer::place);
  return there != pointers_b_.end() && there->place == pointer.place ? &*there : nullptr;
}

const BufferPointer* BufferMatcher::counterpart(const BufferPointer& pointer,
                                                bool same_kernel) const {
  const run::Id partner = pairing_.partner_in_b(pointer.allocation);
  if (const BufferPointer* there = at_same_place(pointer)) {
    // A pointer that is also the end of a paired allocation leaves its own without a partner.
    const bool are_unpaired = partner == run_file::kNoId && pointer.offset == there->offset &&
                              pairing_.partner_in_a(there->allocation) == run_file::kNoId;
    if (there->allocation == partner || (same_kernel && are_unpaired)) return there;
  }
  // Constants move in their bank when others are added.
  if (same_kernel && pointer.place < kAmongConstants) return nullptr;
  const auto elsewhere = std::ranges::find_if(pointers_b_, [&](const BufferPointer& each) {
    return each.allocation == partner && (!same_kernel || each.place >= kAmongConstants);
  });
  return elsewhere != pointers_b_.end() ? &*elsewhere : nullptr;
}

void BufferMatcher::match(const run_file::Launch& a, const run_file::Launch& b, bool same_kernel,
                          bool has_other_block, BufferMatches& found) {
  const auto uses_a = a_.run().contents->of_launch(a.n);
  const auto uses_b = b_.run().contents->of_launch(b.n);
  find_buffer_pointers(a_, a, pointers_a_);
  find_buffer_pointers(b_, b, pointers_b_);
  taken_.assign(uses_a.size(), {});
  for (const BufferPointer& in_a : pointers_a_) {
    const BufferPointer* in_b = counterpart(in_a, same_kernel);
    const bool is_elsewhere = in_b == nullptr && has_other_block && in_a.place < kAmongConstants;
    if (is_elsewhere) in_b = at_same_place(in_a);
    if (in_b == nullptr) {
      ++found.unmatched;
      continue;
    }
    const run_file::BufferUse* x = find_use(uses_a, in_a.allocation, in_a.offset);
    const run_file::BufferUse* y = find_use(uses_b, in_b->allocation, in_b->offset);
    const bool is_shifted = in_a.offset != in_b->offset;
    if (x != nullptr) {
      Taken& taken = taken_[x - uses_a.data()];
      if (taken.match) {
        BufferMatch& first = found.hashed[*taken.match];
        first.is_shifted |= is_shifted || first.b != y;
      }
      if (std::exchange(taken.is_taken, true)) continue;
    }
    const auto either_is = [&](Skip skip) {
      return (x != nullptr && x->skipped == skip) || (y != nullptr && y->skipped == skip);
    };
    if (either_is(Skip::no_tensor)) {
      ++found.outside_tensors;
    } else if (x == nullptr || y == nullptr || x->is_unfinished || y->is_unfinished ||
               either_is(Skip::failed) || x->skipped != y->skipped || x->offset != y->offset) {
      const bool are_other_parts =
          is_elsewhere && x != nullptr && y != nullptr && x->offset != y->offset;
      ++(are_other_parts ? found.unmatched : found.unhashed);
    } else if (either_is(Skip::no_access)) {
      ++found.inaccessible;
    } else {
      taken_[x - uses_a.data()].match = found.hashed.size();
      found.hashed.push_back({in_a.place, in_b->place, x, y, is_shifted, is_elsewhere});
    }
  }
}

}  // namespace cudatap::diff
