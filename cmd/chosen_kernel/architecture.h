// The architecture that code is for, and how --arch and the messages spell it.
#pragma once

#include <set>
#include <string>

#include "common/cubin/fatbin.h"

namespace cudatap {

struct WantedArchitecture {
  // Takes sm_90, sm90 or 90, with a or f behind it. Throws Error for anything else.
  explicit WantedArchitecture(const std::string& text);

  // Without a letter, sm_90 stands for sm_90a too.
  bool accepts(const FatbinEntry& entry) const {
    return entry.sm == sm && (target == FatbinEntry::Target::plain || entry.target == target);
  }

  unsigned sm = 0;
  FatbinEntry::Target target = FatbinEntry::Target::plain;
};

// What a fat binary would say of a cubin or a PTX that is in none. They view it, and throw Error.
FatbinEntry entry_of_cubin(Bytes cubin);
FatbinEntry entry_of_ptx(Bytes ptx);

// "sm_90a"
std::string architecture_name(unsigned sm, FatbinEntry::Target target = FatbinEntry::Target::plain);

// "sm_80, sm_86 and sm_90"
std::string architecture_names(const std::set<unsigned>& sms);

}  // namespace cudatap
