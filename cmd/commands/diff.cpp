#include "cmd/commands/diff.h"

#include "common/base/error.h"

namespace cudatap {

int diff_command(const DiffArguments& /*arguments*/) {
  throw Error("diff is not built yet");
}

}  // namespace cudatap
