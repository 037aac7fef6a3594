#include "cmd/run_file/baseline.h"

namespace cudatap::run_file {

void finish_baseline(Run& /*run*/) {}

}  // namespace cudatap::run_file
