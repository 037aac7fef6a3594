#include "cmd/replay/comparison.h"

#include <cmath>
#include <utility>

#include "cmd/blobs/blobs.h"
#include "cmd/types/scalar.h"
#include "cmd/types/ulps.h"

namespace cudatap::replay {
namespace {

using run::TypeKind;

constexpr double kInfinite = std::numeric_limits<double>::infinity();

std::optional<double> real_in(const Section& section, const uint64_t& bits) {
  if (!section.type) return std::nullopt;
  return types::real_value(section.type->kind, bytes_of(bits).first(section.element_size));
}

// A long double holds every integer of 64 bits.
std::optional<long double> integer_in(const Section& section, uint64_t bits) {
  const TypeKind kind = section.type->kind;
  if (kind == TypeKind::unsigned_integer) return static_cast<long double>(bits);
  if (kind != TypeKind::signed_integer && kind != TypeKind::character) return std::nullopt;
  const unsigned unused = 64 - section.element_size * 8;
  return static_cast<long double>(static_cast<int64_t>(bits << unused) >> unused);
}

// Of equal errors, the first counts.
void keep_largest(const Section& section, const Element& element, Difference& difference,
                  double& largest_error) {
  const std::optional<ElementError> error = error_of(section, element);
  if (!error) return;
  if (!difference.largest || error->absolute > largest_error ||
      (error->absolute == largest_error && element.index < difference.largest->index)) {
    difference.largest = element;
    largest_error = error->absolute;
  }
}

void merge_into(const Section& section, const Difference& part, Difference& whole) {
  if (part.differing != 0 && (whole.differing == 0 || part.first.index < whole.first.index)) {
    whole.first = part.first;
  }
  whole.differing += part.differing;
  whole.tolerated += part.tolerated;
  double error = whole.largest ? error_of(section, *whole.largest).value().absolute : 0;
  if (part.largest) keep_largest(section, *part.largest, whole, error);
}

uint64_t bits_at(Bytes bytes, size_t at, uint32_t size) {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[at], size);
  return bits;
}

}  // namespace

std::optional<ElementError> error_of(const Section& section, const Element& element) {
  if (!section.type) return std::nullopt;
  if (const std::optional<double> recorded = real_in(section, element.recorded)) {
    const double replayed = real_in(section, element.replayed).value();
    if (!std::isfinite(*recorded) || !std::isfinite(replayed)) return {{kInfinite, kInfinite}};
    const double absolute = std::abs(replayed - *recorded);
    return {{absolute,
             absolute == 0    ? 0
             : *recorded == 0 ? kInfinite
                              : absolute / std::abs(*recorded),
             types::ulps_apart(section.type->kind, section.element_size, element.recorded,
                               element.replayed)}};
  }
  const std::optional<long double> recorded = integer_in(section, element.recorded);
  if (!recorded) return std::nullopt;
  const long double absolute = std::abs(integer_in(section, element.replayed).value() - *recorded);
  return {{static_cast<double>(absolute),
           *recorded == 0 ? kInfinite : static_cast<double>(absolute / std::abs(*recorded))}};
}

void Comparer::add(size_t index, Bytes replayed) {
  const run::Piece& piece = plan_.saved->pieces[index];
  ByteBuffer recorded(piece.size);
  blobs::read_into(plan_.folder, piece.at_end(), recorded);
  ByteBuffer before;
  for (auto section = std::ranges::upper_bound(sections_, piece.address, {}, &Section::end);
       section != sections_.end() && section->address < piece.end(); ++section) {
    const size_t start = std::max(section->address, piece.address) - piece.address;
    const size_t end = std::min(section->end(), piece.end()) - piece.address;
    if (std::memcmp(&recorded[start], &replayed[start], end - start) == 0) continue;
    // The host, or a copy, may work beside a launch. The same code would not leave a write out.
    const bool may_be_of_others = is_as_recorded_ && !section->is_reached && piece.after;
    if (may_be_of_others && before.empty()) {
      before.resize(piece.size);
      blobs::read_into(plan_.folder, piece.before, before);
    }
    Difference part;
    double largest_error = 0;
    uint64_t of_others = 0;
    for (size_t at = start; at < end;) {
      // Two allocations that touch at an odd address can share an element.
      const uint64_t offset = piece.address + at - section->address;
      const auto size = static_cast<uint32_t>(
          std::min<uint64_t>(section->element_size - offset % section->element_size, end - at));
      const Element element{offset / section->element_size, bits_at(recorded, at, size),
                            bits_at(replayed, at, size)};
      const size_t place = std::exchange(at, at + size);
      if (element.recorded == element.replayed) continue;
      const std::optional<double> was = real_in(*section, element.recorded);
      if (may_be_of_others && bits_at(before, place, size) == element.replayed) {
        of_others += size;
      } else if (was && size == section->element_size &&
                 tolerance_.covers(*was, real_in(*section, element.replayed).value())) {
        ++part.tolerated;
      } else {
        if (part.differing++ == 0) part.first = element;
        keep_largest(*section, element, part, largest_error);
      }
    }
    const std::lock_guard lock(mutex_);
    changed_by_others_ += of_others;
    if (part.differing + part.tolerated == 0) continue;
    merge_into(
        *section, part,
        differences_.try_emplace(section - sections_.begin(), Difference{*section}).first->second);
  }
}

Comparison Comparer::result() const {
  Comparison comparison{.changed_by_others = changed_by_others_};
  for (const auto& [section, difference] : differences_)
    comparison.differences.push_back(difference);
  std::ranges::stable_sort(comparison.differences, {}, [](const Difference& each) {
    return std::pair(!each.section.is_reached, each.section.rank);
  });
  return comparison;
}

}  // namespace cudatap::replay
