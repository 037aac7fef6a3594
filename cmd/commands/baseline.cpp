#include "cmd/commands/baseline.h"

namespace cudatap {

int baseline_command(const BaselineArguments& /*arguments*/) {
  return kRunFailed;
}

}  // namespace cudatap
