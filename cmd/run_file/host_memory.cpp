#include "cmd/run_file/host_memory.h"

namespace cudatap::run_file {

void finish_host_memory(Run& /*run*/) {}

}  // namespace cudatap::run_file
