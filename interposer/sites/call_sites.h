// Tells where in the program each call is made: its stack, and the NVTX ranges that it is in.
#pragma once

#include <memory>
#include <mutex>

#include "common/base/interned.h"
#include "common/format/sites.h"
#include "interposer/sink/series.h"
#include "interposer/sites/ranges.h"

namespace cudatap {

struct SiteRef {
  // False where --range leaves the call out.
  bool selected = true;
};

class CallSites {
 public:
  CallSites(const Recording& recording, Series& calls);
  ~CallSites();

  // Call it before writing a call's record, with the current thread's id. The collector gives the
  // site to that thread's records from then on.
  SiteRef note(uint32_t thread) {
    return is_needed_ || Ranges::instance() != nullptr ? find(thread) : SiteRef{};
  }

 private:
  struct Stacks;

  [[gnu::noinline]] SiteRef find(uint32_t thread);
  uint32_t id_of_ranges(const std::string& names);
  uint32_t id_of(const segment::Site& site);

  // Also in a program that does not use NVTX.
  bool is_needed_;
  const bool filters_;
  Series& calls_;
  // Null without --stacks.
  std::unique_ptr<Stacks> stacks_;
  // They wait for the first call, since a series starts with its process's record.
  std::vector<std::string> remarks_;
  std::mutex mutex_;
  Interned ranges_;
  Interned sites_;
};

}  // namespace cudatap
