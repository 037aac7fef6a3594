// The REGEX that `--kernel` searches in kernel names.
#pragma once

#include <regex.h>

#include <cstdint>
#include <string>

#include "common/base/error.h"
#include "common/base/mangled_name.h"

namespace cudatap {

struct BadPattern : Error {
  BadPattern(const std::string& option, const std::string& expression, const std::string& its_flaw)
      : Error(option + " '" + expression + "' " + its_flaw), flaw(its_flaw) {}

  // "is not a regular expression: …"
  std::string flaw;
};

// A POSIX extended regular expression, as `grep -E` takes it, plus \d for a digit. It comes from
// the C library, so the preloaded library and the reading commands select the same kernels.
class KernelPattern {
 public:
  // Throws BadPattern for a malformed expression, and for one that pattern_cost.h finds too costly.
  explicit KernelPattern(const std::string& expression, const char* option = "--kernel");
  ~KernelPattern();
  KernelPattern(const KernelPattern&) = delete;
  KernelPattern& operator=(const KernelPattern&) = delete;

  // Searches the mangled and the demangled name.
  bool matches(const std::string& mangled_name) const;
  // Roughly, in bytes.
  uint64_t compiled_size() const { return compiled_size_; }

 private:
  regex_t compiled_{};
  uint64_t compiled_size_ = 0;
};

}  // namespace cudatap
