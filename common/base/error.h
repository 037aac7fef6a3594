// The exceptions whose messages are meant for the user.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace cudatap {

// The message names the thing, the cause and, where there is one, the next step.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A failed system call: "WHAT: No space left on device".
class SystemError : public Error {
 public:
  explicit SystemError(const std::string& what, int code = errno)
      : Error(what + ": " + std::generic_category().message(code)), code_(code) {}
  int code() const { return code_; }
  // The disk, a quota or the limit on a file's size.
  bool out_of_space() const { return code_ == ENOSPC || code_ == EDQUOT || code_ == EFBIG; }

 private:
  int code_;
};

}  // namespace cudatap
