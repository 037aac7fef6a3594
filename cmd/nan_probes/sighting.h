// A record of one of `run --nan`'s sites, and what it shows.
#pragma once

#include "cmd/nan_probes/nan_plan.h"
#include "cmd/probing/batch.h"

namespace cudatap::nan_probes {

// It lasts as long as its site and its watch.
struct Sighting {
  // Empty for a record that shows no NaN of interest, such as one that is unfinished.
  static std::optional<Sighting> in(const probing::Record& record, const Watch& watch);

  run::NanSighting described() const;

  const probing::Site* site = nullptr;
  const Watch* watch = nullptr;
  const Watch::Part* part = nullptr;
  run::NanRole role = run::NanRole::stored;
  bool is_doubtful = false;
  bool is_far_fetched = false;
  // Its address is generic, and in no allocation. It may be one of shared memory.
  bool is_unplaced = false;
  probing::Record::ThreadKey thread_key;
  run::Dimensions block{};
  run::Dimensions thread{};
  std::optional<uint64_t> address;
  // As cudatap's reader of the process's calls numbers them.
  std::optional<run::Id> allocation;
  std::vector<uint32_t> before;
  std::vector<uint32_t> after;
  // When it came, and when its site's first of the launch did.
  uint64_t order = 0;
  uint64_t first_order = 0;
  // Of a load: the launch itself had already stored a NaN to that allocation.
  bool may_be_read_back = false;
};

}  // namespace cudatap::nan_probes
