// What one difference between two good runs teaches, and what that excuses later.
#pragma once

#include <span>
#include <vector>

#include "cmd/diff/finding.h"

namespace cudatap::diff {

using run_file::Place;
using Places = std::vector<Place>;

// Appends as little as will cover the same cause in another run.
void add_places(const Finding& finding, Places& places);

// Whether untyped bytes that differ are a part of a host address in either run. A kernel has no use
// for one, so they are left over from whatever the host's stack held before.
bool looks_stale(const Finding& finding);

// Sorts them, and joins those that overlap or touch.
void normalise(Places& places);
// Whether normalised places allow all that `place` does.
bool includes(const Places& places, const Place& place);

enum class Cover : uint8_t { none, any_value, small_change };
// By normalised places that count together.
Cover cover_of(const Finding& finding, std::span<const Places* const> lists);

}  // namespace cudatap::diff
