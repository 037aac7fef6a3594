#include "cmd/commands/run.h"

#include "common/base/error.h"

namespace cudatap {

int run_command(const RunArguments& /*arguments*/) {
  throw Error("run is not built yet");
}

}  // namespace cudatap
