#include "common/base/kernel_pattern.h"

#include <algorithm>
#include <array>
#include <new>

#include "common/base/pattern_cost.h"

namespace cudatap {
namespace {

// The length of the piece that starts `rest`, and in which a bracket neither opens nor closes a
// list: an escaped character, or in a list a class such as [:alpha:]. 1 if there is none.
size_t length_of_piece(std::string_view rest, bool in_list) {
  if (!in_list) return rest[0] == '\\' ? 2 : 1;
  if (!rest.starts_with("[:") && !rest.starts_with("[.") && !rest.starts_with("[=")) return 1;
  const size_t end = rest.find(std::string{rest[1], ']'}, 2);
  return end == std::string_view::npos ? 1 : end + 2;
}

// glibc knows \w, \s and \b, but would silently read \d as the letter.
std::string expand_digit_classes(std::string_view rest) {
  std::string expanded;
  for (bool in_list = false; !rest.empty();) {
    if (rest.starts_with("\\d")) {
      expanded += in_list ? "0-9" : "[0-9]";
      rest.remove_prefix(2);
      continue;
    }
    size_t length = rest.starts_with("\\\\") ? 2 : length_of_piece(rest, in_list);
    if (!in_list && rest[0] == '[') {
      // A ] that comes first is a member.
      length = rest.starts_with("[^]") ? 3 : rest.starts_with("[]") ? 2 : 1;
      in_list = true;
    } else if (rest[0] == ']') {
      in_list = false;
    }
    expanded += rest.substr(0, length);
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return expanded;
}

}  // namespace

KernelPattern::KernelPattern(const std::string& expression, const char* option) {
  const std::string expanded = expand_digit_classes(expression);
  const auto [why, size] = cost_of_pattern(expanded);
  if (why != nullptr) {
    throw BadPattern(option, expression, std::string("could take too long to match: ") + why);
  }
  compiled_size_ = size;
  const int failure = regcomp(&compiled_, expanded.c_str(), REG_EXTENDED | REG_NOSUB);
  if (failure == REG_ESPACE) throw std::bad_alloc();
  if (failure != 0) {
    std::array<char, 128> cause{};
    regerror(failure, &compiled_, cause.data(), cause.size());
    throw BadPattern(option, expression,
                     std::string("is not a regular expression: ") + cause.data() +
                         "; to match ( [ { or * itself, put \\ before it");
  }
}

KernelPattern::~KernelPattern() {
  regfree(&compiled_);
}

bool KernelPattern::matches(const std::string& mangled_name) const {
  const auto found_in = [this](const std::string& name) {
    const int result = regexec(&compiled_, name.c_str(), 0, nullptr, 0);
    if (result == REG_ESPACE) throw std::bad_alloc();
    return result == 0;
  };
  return found_in(mangled_name) || found_in(demangle(mangled_name));
}

}  // namespace cudatap
