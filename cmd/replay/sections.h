// A captured launch's memory, cut up as the user knows it: by the pointers that lead there.
#pragma once

#include "cmd/replay/planning.h"

namespace cudatap::replay {

struct Section {
  uint64_t address = 0;
  // A multiple of `element_size`.
  uint64_t size = 0;
  // "argument 2 (out)", "variable total". Fit for a terminal.
  std::string name;
  std::optional<run::Id> allocation;
  // A scalar. Null if it is not known.
  run::TypeRef type;
  // `address` is aligned to it, so no element lies in two pieces.
  uint32_t element_size = 1;
  // False for what only shares a page with the launch's memory.
  bool is_reached = true;
  // The first arguments' come first.
  size_t rank = SIZE_MAX;

  uint64_t end() const { return address + size; }
};

// They rise, and cover the pieces. `fallback` is the type of those that have none, or null.
std::vector<Section> sections_of(const Subject& subject, const run::TypeRef& fallback);

}  // namespace cudatap::replay
