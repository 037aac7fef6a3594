#include "cmd/diff/places.h"

#include <algorithm>
#include <cmath>

#include "cmd/types/field.h"

namespace cudatap::diff {
namespace {

using run_file::kAddressSize;
using types::kWordSize;

// A float that differs by more of its value is not rounding error. Untyped bytes may as well be an
// integer, so they get less.
constexpr double kMostRounding = 1e-3;
constexpr double kMostUntypedRounding = 1e-5;
// Three samples say little of the spread: a fourth lies this far out about once in 10,000 times.
constexpr double kMargin = 100;

std::optional<types::Field> scalar_of(const Finding& finding) {
  return types::scalar_with_bit(*finding.variable, finding.piece.first_difference);
}

bool is_untyped(const Finding& finding) {
  return !scalar_of(finding);
}

// Linux puts programs and their heaps from 0x55… on, and libraries and stacks below 0x80…. Memory
// that is gone, or was mapped after the library last looked, lies close to the rest.
bool is_upper_half_of_address(uint64_t half, const run_file::HostMemory::OfProcess& host) {
  constexpr uint64_t kHalvesNearby = 16;
  if (half < 0x5500 || half >= 0x8000) return false;
  const auto range =
      std::ranges::upper_bound(host.ranges, (half - kHalvesNearby) << 32, {}, &run::HostRange::end);
  return host.ranges.empty() ||
         (range != host.ranges.end() && range->start >> 32 <= half + kHalvesNearby);
}

// The start of the aligned word around `at`, if it is an address of the host in either run. An
// upper half that stays while the memory moves is a number, such as 30,000.
std::optional<uint32_t> host_word_around(const Finding& finding, uint32_t at) {
  const uint32_t into = (finding.variable->offset + at) % kAddressSize;
  if (into > at || at - into + kAddressSize > std::min(finding.own.size(), finding.other.size())) {
    return std::nullopt;
  }
  const uint64_t own = run_file::Bank{finding.own, {}}.word_at(at - into) >> 32;
  const uint64_t other = run_file::Bank{finding.other, {}}.word_at(at - into) >> 32;
  const bool in_own = is_upper_half_of_address(own, *finding.own_host);
  const bool in_other = is_upper_half_of_address(other, *finding.other_host);
  const bool is_address =
      own == other ? in_own && in_other && !finding.own_host->ranges.empty() : in_own || in_other;
  return is_address ? std::optional(at - into) : std::nullopt;
}

// 0 unless the piece is a float that differs by no more than rounding explains.
double margin_for(const Finding& finding) {
  const Piece piece = finding.piece;
  if (finding.are_pointers || (piece.size != sizeof(float) && piece.size != sizeof(double)))
    return 0;
  const auto [own, other] = finding.as_reals();
  double most = kMostRounding;
  if (is_untyped(finding)) {
    const bool is_likely = std::abs(own) > 1e-12 && std::abs(own) < 1e12;
    if (!is_likely || host_word_around(finding, piece.at)) return 0;
    most = kMostUntypedRounding;
  } else if (const run::TypeKind kind = scalar_of(finding)->type->kind;
             kind != run::TypeKind::float32 && kind != run::TypeKind::float64) {
    return 0;
  }
  // A clock's reading is large and rises a little from run to run, and a lot by next week.
  const bool may_be_clock = piece.size == sizeof(double) && own > 1e3 && other - own > 1e-3;
  const double share = std::abs((other - own) / own);
  if (may_be_clock || std::isnan(share) || share == 0 || share > most) return 0;
  return std::pow(10, std::ceil(std::log10(share * kMargin)));
}

// What a place is a part of.
using Whole = std::tuple<Aspect, uint32_t, std::string_view>;

Whole whole_of(const Place& place) {
  return {place.what, place.index, place.name};
}

// The one that has the byte, or with no byte given, the one that has none.
const Place* find_place(const Places& places, const Whole& wanted, std::optional<uint32_t> byte) {
  const auto after = std::partition_point(places.begin(), places.end(), [&](const Place& place) {
    if (whole_of(place) != wanted) return whole_of(place) < wanted;
    return byte ? place.at <= *byte : place.size == 0;
  });
  if (after == places.begin() || whole_of(after[-1]) != wanted) return nullptr;
  return !byte || *byte - after[-1].at < after[-1].size ? &after[-1] : nullptr;
}

bool is_small_change(const Finding& finding, const Place& place) {
  if (place.at != finding.piece.at || place.size != finding.piece.size) return false;
  const auto [own, other] = finding.as_reals();
  return std::isfinite(own) && std::abs(other - own) <= place.within * std::abs(own);
}

}  // namespace

void add_places(const Finding& finding, Places& places) {
  Place place{finding.what, finding.index, std::string(finding.name)};
  const auto add = [&](uint32_t from, uint32_t end) {
    place.at = from;
    place.size = end - from;
    places.push_back(place);
  };
  if (!finding.is_of_value()) return add(0, 0);
  const uint32_t start = finding.piece.at;
  const uint32_t end = start + finding.piece.size;
  place.within = margin_for(finding);
  const bool is_scalar = finding.piece.size <= kAddressSize && !is_untyped(finding);
  if (place.within > 0 || finding.are_pointers || is_scalar) return add(start, end);
  // A number carries into its higher bytes. The lower ones may be a member before some padding.
  for (uint32_t at = start; at < end; ++at) {
    if (!finding.differs_at(at)) continue;
    const std::optional<uint32_t> address = host_word_around(finding, at);
    const uint32_t word_end = std::min(end, at + kWordSize - (at - start) % kWordSize);
    add(at, address ? *address + kAddressSize : word_end);
    at = word_end - 1;
  }
}

bool looks_stale(const Finding& finding) {
  return finding.is_of_value() && !finding.are_pointers && is_untyped(finding) &&
         host_word_around(finding, finding.piece.first_difference / 8);
}

void normalise(Places& places) {
  std::sort(places.begin(), places.end());
  Places joined;
  for (Place& place : places) {
    Place* last = joined.empty() ? nullptr : &joined.back();
    if (last == nullptr || whole_of(*last) != whole_of(place) ||
        (last->size == 0) != (place.size == 0)) {
      joined.push_back(std::move(place));
      continue;
    }
    const uint32_t end = last->at + last->size;
    if (place.at == last->at && place.size == last->size && last->within > 0) {
      last->within = place.within;
    } else if (place.at < end || (place.at == end && last->within == 0 && place.within == 0)) {
      last->size = std::max(end, place.at + place.size) - last->at;
      last->within = 0;
    } else {
      joined.push_back(std::move(place));
    }
  }
  places = std::move(joined);
}

bool includes(const Places& places, const Place& place) {
  const Place* wide =
      find_place(places, whole_of(place), place.size > 0 ? std::optional(place.at) : std::nullopt);
  return wide != nullptr && wide->at + wide->size >= place.at + place.size &&
         (wide->within == 0 || (place.within > 0 && place.within <= wide->within));
}

Cover cover_of(const Finding& finding, std::span<const Places* const> lists) {
  const auto best_at = [&](std::optional<uint32_t> byte) {
    Cover best = Cover::none;
    for (const Places* places : lists) {
      const Place* place = find_place(*places, {finding.what, finding.index, finding.name}, byte);
      if (place == nullptr) continue;
      if (place->within == 0) return Cover::any_value;
      if (is_small_change(finding, *place)) best = Cover::small_change;
    }
    return best;
  };
  if (!finding.is_of_value()) return best_at(std::nullopt);
  Cover cover = Cover::none;
  for (uint32_t at = finding.piece.at; at < finding.piece.at + finding.piece.size; ++at) {
    if (!finding.differs_at(at)) continue;
    cover = best_at(at);
    if (cover == Cover::none) break;
  }
  return cover;
}

}  // namespace cudatap::diff
