// `cudatap bisect`
#pragma once

#include "cmd/bisect/hunt.h"

namespace cudatap {

struct BisectArguments {
  bisect::Request request;
  bool json = false;
  bool quiet = false;
};

// Returns the exit code.
int bisect_command(const BisectArguments& arguments);

}  // namespace cudatap
