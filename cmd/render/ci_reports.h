// A command's verdict and text in the forms that CI systems show.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cudatap::render {

struct Outcome {
  enum class Kind : uint8_t { passed, failed, trouble };

  Kind kind = Kind::trouble;
  // "cudatap diff", and "a.json against b.json".
  std::string command;
  std::string subject;
  // As on a terminal, without colour. Its first line is the verdict.
  std::string text;
  // Where it has parts with verdicts of their own, such as ranks.
  std::vector<Outcome> parts;
};

// One suite, with a case for the whole and one for each part.
std::string junit_report(const Outcome& outcome);
std::string markdown_report(const Outcome& outcome);

}  // namespace cudatap::render
