#include "cmd/run_file/contents.h"

namespace cudatap::run_file {

void finish_contents(Run& /*run*/) {}

}  // namespace cudatap::run_file
