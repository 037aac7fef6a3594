#include "cmd/commands/collect.h"

#include <unistd.h>

#include <filesystem>

#include "cmd/collect/collector.h"
#include "cmd/collect/outcome.h"
#include "cmd/collect/survivors.h"
#include "cmd/launch/environment.h"
#include "cmd/launch/output_path.h"
#include "cmd/log/log.h"
#include "common/base/error.h"

namespace cudatap {

int collect_command(const CollectArguments& arguments) {
  guard_standard_descriptors();
  const RecordingFolder folder = RecordingFolder::open(arguments.directory);
  const std::string name = expand_output_name(arguments.output);
  const std::string output = replaceable_output(name);
  if (arguments.remove && std::filesystem::weakly_canonical(std::filesystem::absolute(output))
                              .string()
                              .starts_with(folder.path() + '/')) {
    throw Error("cannot write " + name + " inside the folder that --remove removes");
  }

  Collector collector(folder, output + ".draft-" + std::to_string(getpid()));
  const std::vector<std::string> alive = survivors(folder);
  const run::Gap unseen{"interrupted",
                        "cudatap did not see the program end; it may have launched more"};
  run::End end = collector.finish({.gaps = {unseen}}, alive);
  collector.write(end, output);
  report_outcome(end, name);

  if (!alive.empty()) {
    log::info("the program is still recording into " + arguments.directory + ", so that stays");
  } else if (arguments.remove) {
    folder.remove();
  } else {
    log::info(arguments.directory + " is no longer needed; with --remove, collect removes it");
  }
  return 0;
}

}  // namespace cudatap
