#include "cmd/commands/collect.h"

#include "common/base/error.h"

namespace cudatap {

int collect_command(const CollectArguments& /*arguments*/) {
  throw Error("collect is not built yet");
}

}  // namespace cudatap
