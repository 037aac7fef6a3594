#include "cmd/diff/mismatch.h"

#include <algorithm>

namespace cudatap::diff {

std::vector<Mismatch>& Mismatches::List::writable() {
  if (entries.use_count() != 1) {
    entries = std::make_shared<std::vector<Mismatch>>(view().begin(), view().end());
  }
  return *entries;
}

void Mismatches::List::note_place(const Mismatch& mismatch) {
  // Which results one cause changes varies from launch to launch.
  if (mismatch.subject == Aspect::output) return;
  const auto what = static_cast<uint64_t>(mismatch.subject) << 16 |
                    static_cast<uint64_t>(mismatch.cause) << 8 | mismatch.piece.bit_offset;
  places =
      mix(mix(places, what << 32 | mismatch.piece.at), uint64_t{mismatch.a} << 32 | mismatch.b);
}

void Mismatches::add(const Mismatch& mismatch) {
  own_.writable().push_back(mismatch);
  own_.note_place(mismatch);
}

void Mismatches::set_constants(const Mismatches& constants) {
  constants_ = constants.own_;
}

void Mismatches::clear() {
  if (own_.size() > 0) own_.writable().clear();
  own_.places = 0;
  constants_ = {};
}

Mismatches Mismatches::constants() const {
  Mismatches part;
  part.own_ = constants_;
  return part;
}

bool Mismatches::has(Aspect subject) const {
  return (subject == Aspect::constant && constants_.size() > 0) ||
         std::ranges::find(own(), subject, &Mismatch::subject) != own().end();
}

std::vector<Mismatch> Mismatches::kept() const {
  constexpr size_t kDescribed = 256;
  const std::span<const Mismatch> all = own();
  const auto later = std::ranges::find_if(
      all, [](const Mismatch& mismatch) { return mismatch.subject > Aspect::constant; });
  std::vector<Mismatch> first;
  for (const std::span<const Mismatch> part :
       {std::span(all.begin(), later), constants_.view(), std::span(later, all.end())}) {
    const auto taken = part.first(std::min(part.size(), kDescribed - first.size()));
    first.insert(first.end(), taken.begin(), taken.end());
  }
  return first;
}

}  // namespace cudatap::diff
