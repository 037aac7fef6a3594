// What `run` prints when its time was up.
#pragma once

#include <string>

namespace cudatap {

// The hangs of the run file `name`, on stderr. It never throws.
void report_hangs(const std::string& name);

}  // namespace cudatap
