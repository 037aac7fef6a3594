// The fuzz targets. Each hands its input to a parser, and the result to what uses it. Error is the
// right answer to bad input. Any other exception is a finding, and so is a broken promise.
#pragma once

#include <stdexcept>
#include <string>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace cudatap::fuzz {

// These tell whether the parser took the input, so that a test can notice seeds that go stale.
#define CUDATAP_FUZZ_TARGET(name) bool fuzz_##name(Bytes input);
#include "targets.def"
#undef CUDATAP_FUZZ_TARGET

inline void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("a promise is broken: ") + promise);
}

// False if it throws Error.
template <class Step>
bool succeeds(const Step& step) {
  try {
    step();
    return true;
  } catch (const Error&) {
    return false;
  }
}

inline bool lies_in(Bytes whole, Bytes part) {
  return part.empty() ||
         (part.data() >= whole.data() && part.data() + part.size() <= whole.data() + whole.size());
}

// Takes the first line off `text`.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

}  // namespace cudatap::fuzz
