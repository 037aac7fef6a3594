// Tells where in the program each call is made: its stack, and the NVTX ranges that it is in.
#pragma once

#include "interposer/sink/series.h"

namespace cudatap {

struct SiteRef {
  uint32_t id = segment::kNone;
  // False where --range leaves the call out.
  bool selected = true;
};

class CallSites {
 public:
  CallSites(const Recording& recording, Series& calls) : recording_(recording), calls_(calls) {}

  // Call it before writing a call's record, with the current thread's id. The collector gives the
  // site to that thread's records from then on.
  SiteRef note(uint32_t thread);

 private:
  const Recording& recording_;
  Series& calls_;
};

}  // namespace cudatap
