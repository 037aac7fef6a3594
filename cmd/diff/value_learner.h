// Learns which values of run A's launches vary, and which of them do so for a whole kernel.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "cmd/diff/places.h"

namespace cudatap::diff {

class ValueLearner {
 public:
  explicit ValueLearner(const run_file::Run& run);

  // For each pair of launches, also where nothing differs.
  void observe(const Side& a, const Side& b, Step step, const Mismatches& mismatches);
  void end_comparison();

  std::vector<run_file::Variation> variations() const;
  // What varied in that launch, by its own evidence.
  bool varied_in(uint32_t launch, bool (*counts)(const Place&)) const;
  // In more than half of its arguments' bytes.
  bool varied_mostly_in(uint32_t launch) const;

 private:
  using SetId = uint32_t;
  struct Sets {
    SetId own = 0;
    SetId constants = 0;
  };
  // How many launches of a kernel have a set.
  using Tally = std::map<std::pair<Id, SetId>, uint64_t>;
  // A kernel, and a place of one byte or none.
  using Spot = std::pair<Id, Place>;

  SetId intern(Places places);
  SetId unite(SetId x, SetId y);
  SetId set_of(const Side& a, const Side& b, Step step, std::span<const Mismatch> mismatches);
  SetId set_of_constants(const Side& a, const Side& b, Step step, const Mismatches& constants);
  std::map<Spot, uint64_t> count_spots(const Tally& tally) const;
  std::map<Id, Places> places_of_kernels() const;

  const run_file::Run& run_;
  // Set 0 is empty.
  std::map<Places, SetId> ids_;
  std::vector<const Places*> sets_;
  std::map<std::pair<SetId, SetId>, SetId> unions_;
  // By launch, over all comparisons.
  std::vector<Sets> varied_;
  std::vector<bool> was_paired_;
  // Of the comparison in progress.
  Tally tally_;
  std::unordered_map<const Mismatch*, std::pair<Mismatches, SetId>> known_constants_;
  // For each finished comparison, in how many launches a spot differed.
  std::vector<std::map<Spot, uint64_t>> comparisons_;
  // What one sighting shows of the whole kernel.
  std::set<Spot> of_kernel_;
};

}  // namespace cudatap::diff
