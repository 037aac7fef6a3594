#include "cmd/commands/show.h"

#include "common/base/error.h"

namespace cudatap {

int show_command(const ShowArguments& /*arguments*/) {
  throw Error("show is not built yet");
}

}  // namespace cudatap
