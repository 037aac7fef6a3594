// Each scalar of an argument or a constant across launches, as the places where it changes.
#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "cmd/types/field.h"

namespace cudatap::render::html {

struct Series {
  // It holds from this launch until the next point. Heights only place it: a page labels by `text`.
  struct Point {
    // Among the launches that were added.
    uint32_t from = 0;
    // As `show` has it. Empty where the launch has no such field.
    std::string text;
    // Not finite where it has no place on the axis.
    double height = NAN;
    // Of an untyped word, read as a float or a double.
    double as_real = NAN;
    bool is_pointer = false;
  };

  // What follows the variable's name.
  std::string path;
  bool is_untyped = false;
  // Heights of integers count from the first, since a double cannot tell large neighbours apart.
  std::optional<__int128_t> origin;
  std::vector<Point> points;
};

class VariableSeries {
 public:
  // Both must outlive this, as must the banks that are added.
  VariableSeries(const run_file::Run& run, const types::Variable& variable)
      : run_(run), variable_(variable) {}

  void add(uint32_t launch, const run_file::Bank& bank);
  // For a launch that lacks the value.
  void add_gap(uint32_t launch);

  // By offset, size and path. Untyped bytes are cut into words by their content, so these may
  // overlap.
  const std::map<std::tuple<uint32_t, uint32_t, std::string>, Series>& all() const { return all_; }

 private:
  bool has_changed(const run_file::Bank& bank, uint32_t at) const;
  void update(uint32_t launch, const run_file::Bank& bank, uint32_t at, uint32_t size);
  Series& series_of(const types::Field& field);

  const run_file::Run& run_;
  const types::Variable& variable_;
  std::optional<run_file::Bank> last_;
  std::map<std::tuple<uint32_t, uint32_t, std::string>, Series> all_;
};

}  // namespace cudatap::render::html
