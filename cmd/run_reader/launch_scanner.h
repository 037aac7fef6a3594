// Reads a launch or sync record in exactly the form that cudatap writes, much faster than the JSON
// parser. All else, and so all that is wrong, is left to the parser.
#pragma once

#include <string_view>

#include "cmd/records/sync.h"

namespace cudatap::run_file {

class LaunchScanner {
 public:
  // Null for any other text. The launch lasts until the next call.
  const run::Launch* scan(std::string_view line);
  const run::Sync* scan_sync(std::string_view line);

 private:
  run::Launch launch_;
  ByteBuffer params_;
  run::Sync sync_;
};

}  // namespace cudatap::run_file
