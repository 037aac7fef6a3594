// The records of call sites, as docs/run-format.md describes them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cmd/records/records.h"

namespace cudatap::run {

// What is unknown is empty or 0.
struct Frame {
  Id id = 0;
  std::string function;
  std::string file;
  uint32_t line = 0;
  // Of machine code: the name of the executable or library, and where there is no line, the return
  // address in it.
  std::string binary;
  std::optional<uint64_t> offset;
  // Into the next frame.
  bool inlined = false;
  // It is the user's code, and not a library's, the toolkit's or generated.
  bool own = false;
};

struct Stack {
  Id id = 0;
  // Innermost first.
  std::vector<Id> frames;
};

struct Site {
  Id id = 0;
  std::optional<Id> native;
  std::optional<Id> python;
  // The Python stack of the thread that waits for the backward pass which the call is part of.
  std::optional<Id> waiting;
  // Outermost first.
  std::vector<std::string> ranges;
};

}  // namespace cudatap::run
