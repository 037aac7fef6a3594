// Compares what a replay left in memory with what the recorded launch did, element by element.
#pragma once

#include <map>
#include <mutex>

#include "cmd/diff/tolerance.h"
#include "cmd/replay/sections.h"

namespace cudatap::replay {

struct Element {
  uint64_t index = 0;
  // The low `element_size` bytes count.
  uint64_t recorded = 0;
  uint64_t replayed = 0;
};

struct ElementError {
  // Infinite where a value is not finite.
  double absolute = 0;
  // Of the recorded value. Infinite where that is 0.
  double relative = 0;
  // Only between finite floating-point values.
  std::optional<uint64_t> ulps;
};

// Empty for a type that is no number.
std::optional<ElementError> error_of(const Section& section, const Element& element);

struct Difference {
  Section section;
  // Beyond the tolerance, and within it.
  uint64_t differing = 0;
  uint64_t tolerated = 0;
  // Of those that differ.
  Element first;
  std::optional<Element> largest;
};

struct Comparison {
  // By the rank of their sections. With `differing` at 0, only the tolerance was needed.
  std::vector<Difference> differences;
  // Bytes beside the launch's memory that changed in the recording, and that the replay left alone.
  uint64_t changed_by_others = 0;

  bool differs() const {
    return std::ranges::any_of(differences,
                               [](const Difference& each) { return each.differing != 0; });
  }
};

class Comparer {
 public:
  // `is_as_recorded`: nothing of the launch was changed.
  Comparer(const Plan& plan, const std::vector<Section>& sections, diff::Tolerance tolerance,
           bool is_as_recorded)
      : plan_(plan), sections_(sections), tolerance_(tolerance), is_as_recorded_(is_as_recorded) {}

  // For the piece with that index, on any thread. A blob that is missing or altered throws Error.
  void add(size_t index, Bytes replayed);
  Comparison result() const;

 private:
  const Plan& plan_;
  const std::vector<Section>& sections_;
  diff::Tolerance tolerance_;
  bool is_as_recorded_;
  std::mutex mutex_;
  // By section.
  std::map<size_t, Difference> differences_;
  uint64_t changed_by_others_ = 0;
};

}  // namespace cudatap::replay
