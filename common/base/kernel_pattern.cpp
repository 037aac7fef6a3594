#include "common/base/kernel_pattern.h"

#include <array>

#include "common/base/error.h"
#include "common/base/pattern_cost.h"

namespace cudatap {
namespace {

// glibc knows \w, \s and \b, but would silently read \d as the letter.
std::string expand_digit_classes(const std::string& expression) {
  std::string expanded;
  bool in_brackets = false;
  for (size_t i = 0; i < expression.size(); ++i) {
    if (expression[i] == '\\' && i + 1 < expression.size()) {
      const char escaped = expression[++i];
      if (escaped == 'd') {
        expanded += in_brackets ? "0-9" : "[0-9]";
      } else {
        expanded += {'\\', escaped};
      }
      continue;
    }
    if (expression[i] == '[') in_brackets = true;
    if (expression[i] == ']' && (i == 0 || expression[i - 1] != ':')) in_brackets = false;
    expanded += expression[i];
  }
  return expanded;
}

}  // namespace

KernelPattern::KernelPattern(const std::string& expression) {
  const std::string expanded = expand_digit_classes(expression);
  if (const char* why = why_too_costly(expanded)) {
    throw Error("--kernel '" + expression + "' could take too long to match: " + why);
  }
  const int failure = regcomp(&compiled_, expanded.c_str(), REG_EXTENDED | REG_NOSUB);
  if (failure != 0) {
    std::array<char, 128> cause{};
    regerror(failure, &compiled_, cause.data(), cause.size());
    throw Error("--kernel '" + expression + "' is not a regular expression: " + cause.data());
  }
}

KernelPattern::~KernelPattern() {
  regfree(&compiled_);
}

bool KernelPattern::matches(const std::string& mangled_name) const {
  const auto found_in = [this](const std::string& name) {
    return regexec(&compiled_, name.c_str(), 0, nullptr, 0) == 0;
  };
  return found_in(mangled_name) || found_in(demangle(mangled_name));
}

}  // namespace cudatap
