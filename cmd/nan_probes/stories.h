// Makes one story of each launch's sightings, and keeps the few that differ.
#pragma once

#include <list>
#include <map>
#include <set>

#include "cmd/nan_probes/sighting.h"

namespace cudatap::nan_probes {

class Stories {
 public:
  // In the order of the rings.
  void add(uint64_t launch, Sighting sighting);

  struct Told {
    // In the order of their launches.
    std::vector<run::Nan> nans;
    // What may have been a NaN, and is not among those.
    std::vector<run::NanGap> gaps;
  };
  // As far as they are known. More may be added afterwards.
  Told told();

 private:
  struct Story {
    uint64_t launch = 0;
    Sighting exit;
    std::vector<Sighting> origins;
    std::string unseen;
  };
  // A launch of which more records may come.
  struct Open {
    uint64_t launch = 0;
    std::map<uint32_t, std::vector<Sighting>> by_site;
    // By allocation: the `order` of the first NaN that was stored there.
    std::map<run::Id, uint64_t> first_stores;
    bool has_changed = true;
    std::shared_ptr<const Story> story;
    // Set where it stored what may be an integer, and only another block had a NaN to lead there.
    const WatchedKernel* undecided = nullptr;
  };
  struct Shelf {
    struct Entry {
      std::shared_ptr<const Story> story;
      uint64_t repeats = 0;
    };
    // The kernel, whether it is proven, and the site at which the kernel itself began the NaN.
    using Key = std::tuple<std::string, bool, std::optional<uint32_t>>;

    void put(const Open& open);

    std::map<Key, std::vector<Entry>> entries;
    // Of those that came in, and of those that the kernel began.
    std::array<size_t, 2> counts{};
    uint64_t left_out = 0;
    // Mangled names
    std::set<std::string> undecided;
  };

  const Open& with_story(Open& open);
  Story trace_back(const Open& open, const Sighting& exit);

  uint64_t order_ = 0;
  // The one that was added to last is at the back.
  std::list<Open> open_;
  std::map<uint64_t, std::list<Open>::iterator> open_by_launch_;
  Shelf shelf_;
  // Mangled names of the kernels that stored a NaN to an unplaced address.
  std::set<std::string> unplaced_;
  std::map<const Watch::Part*, std::vector<bool>> leading_to_;
};

}  // namespace cudatap::nan_probes
