// The REGEX that `--kernel` searches in kernel names.
#pragma once

#include <regex.h>

#include <string>

#include "common/base/mangled_name.h"

namespace cudatap {

// A POSIX extended regular expression, as `grep -E` takes it, plus \d for a digit. It comes from
// the C library, so the preloaded library and the reading commands select the same kernels.
class KernelPattern {
 public:
  // Throws Error for a malformed expression, and for one that pattern_cost.h finds too costly.
  explicit KernelPattern(const std::string& expression);
  ~KernelPattern();
  KernelPattern(const KernelPattern&) = delete;
  KernelPattern& operator=(const KernelPattern&) = delete;

  // Searches the mangled and the demangled name.
  bool matches(const std::string& mangled_name) const;

 private:
  regex_t compiled_{};
};

}  // namespace cudatap
