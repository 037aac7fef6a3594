// The quick tests with which the hash kernel tells most words from addresses.
#pragma once

#include <vector>

#include "common/format/content_hash.h"

namespace cudatap {

// Sets the `covers` and `halves` of `table`, whose three lists are `spans`.
void cover(const std::vector<content::Span>& spans, content::AddressTable& table);

}  // namespace cudatap
