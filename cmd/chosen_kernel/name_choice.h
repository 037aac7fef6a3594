// Narrows the kernels of a file to the one name that --kernel means.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "common/base/kernel_pattern.h"

namespace cudatap {

// The first few of these mangled names, readable, each on an indented line of its own.
std::string list_of_kernels(const std::set<std::string>& names);

class NameChoice {
 public:
  explicit NameChoice(std::optional<std::string> wanted);

  // Says whether it is among the best matches so far.
  bool offer(const std::string& mangled);
  bool matched() const { return !best_.empty(); }
  // Whether what was wanted is the name of one of them, and not only found in it.
  bool is_named() const { return best_match_ > Match::pattern; }
  // The mangled name. If there is none or several, an Error lists what `place` has.
  std::string choose(const std::string& place) const;

 private:
  enum class Match { none, pattern, bare_name, function_name, whole_name };

  Match match(const std::string& mangled) const;

  std::optional<std::string> wanted_;
  std::optional<KernelPattern> pattern_;
  // A whole name need not be a valid expression, so this counts only if no name is equal to it.
  std::string pattern_error_;
  Match best_match_ = Match::pattern;
  std::set<std::string> best_;
  std::set<std::string> others_;
};

}  // namespace cudatap
