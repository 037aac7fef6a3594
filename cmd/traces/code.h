// A kernel's instructions, with what following a thread through them needs to know.
#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cmd/decoding/decoded.h"

namespace cudatap::traces {

using SiteId = uint32_t;
inline constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();

struct Site {
  decoding::Decoded instruction;
  // Readable. Empty in the kernel's own function.
  std::string function;
  // The innermost line that is the user's, or else the innermost. Its number is 0 without any.
  sass::SourceLine line;
  bool is_users_line = false;
  // A call leads to the instruction behind it.
  std::vector<SiteId> successors;
  // Whether it can go more than one way, of which one may be out of the function.
  bool is_branch = false;
  // Where all of a branch's ways meet again, or kNone.
  SiteId rejoin = kNone;
  // A branch that can both stay in a loop and leave it.
  bool ends_loop = false;
};

class Code {
 public:
  explicit Code(decoding::Kernel kernel);

  const std::vector<Site>& sites() const { return sites_; }
  const Site& operator[](SiteId site) const { return sites_[site]; }
  // As a probe's log names it, or kNone.
  SiteId find(const std::string& function, uint32_t offset, const std::string& text) const;

  bool has_lines() const { return !files_.empty(); }
  // `name` is without its folder.
  bool has_file(std::string_view name) const { return files_.contains(name); }
  // The instructions that can run from `start` on, before the branch's ways meet again.
  std::vector<SiteId> way_from(SiteId start, SiteId branch) const;

 private:
  void add(decoding::Routine& routine, const std::string& kernel);

  std::vector<Site> sites_;
  std::multimap<std::pair<std::string, uint32_t>, SiteId> by_place_;
  std::set<std::string, std::less<>> files_;
};

std::string_view file_name_of(const sass::SourceLine& line);

}  // namespace cudatap::traces
