// Each scalar of an argument or a constant across launches, as the places where it changes.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cmd/types/field.h"

namespace cudatap::render::html {

struct Series {
  // Heights only place a value. A page labels it by its text.
  struct Reading {
    // As `show` has it.
    std::string text;
    // Not finite where it has no place on the axis.
    double height = NAN;
    // Of an untyped word, read as a float or a double.
    double as_real = NAN;
    bool is_pointer = false;
  };
  // It holds until the next.
  struct Change {
    // Among the launches that were added.
    uint32_t from = 0;
    uint32_t reading = 0;
  };
  // The reading, with no text, of a launch that has no such field.
  static constexpr uint32_t kAbsent = 0;

  // Of several for one launch, the last stays.
  void change(uint32_t launch, uint32_t reading);

  types::Field::Role role = types::Field::Role::value;
  // Heights of integers count from the first, since a double cannot tell large neighbours apart.
  std::optional<__int128_t> origin;
  std::vector<Reading> readings = std::vector<Reading>(1);
  std::unordered_map<std::string, uint32_t> reading_of_text;
  std::vector<Change> changes;
};

class VariableSeries {
 public:
  // Untyped bytes are cut into words by their content, so these may overlap.
  struct Place {
    uint32_t at = 0;
    uint32_t size = 0;
    // What follows the variable's name.
    std::string path;

    auto operator<=>(const Place&) const = default;
  };

  // Both must outlive this, as must the banks that are added.
  VariableSeries(const run_file::Run& run, const types::Variable& variable)
      : run_(run), variable_(variable) {}

  void add(uint32_t launch, const run_file::Bank& bank);
  // For a launch that lacks the value.
  void add_gap(uint32_t launch);

  const std::map<Place, Series>& all() const { return all_; }

 private:
  bool has_changed(const run_file::Bank& bank, uint32_t at) const;
  void update(uint32_t launch, const run_file::Bank& bank, uint32_t at, uint32_t size);

  const run_file::Run& run_;
  const types::Variable& variable_;
  std::optional<run_file::Bank> last_;
  std::map<Place, Series> all_;
};

}  // namespace cudatap::render::html
