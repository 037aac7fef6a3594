// Reads a launch's record in exactly the form that cudatap writes, much faster than the JSON
// parser. All else, and so all that is wrong, is left to the parser.
#pragma once

#include <string_view>

#include "cmd/records/records.h"

namespace cudatap::run_file {

class LaunchScanner {
 public:
  // Null for any other text. The launch lasts until the next call.
  const run::Launch* scan(std::string_view line);

 private:
  run::Launch launch_;
  ByteBuffer params_;
};

}  // namespace cudatap::run_file
