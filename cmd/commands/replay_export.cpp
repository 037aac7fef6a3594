#include "cmd/commands/replay_export.h"

#include <fmt/core.h>

#include "cmd/log/log.h"
#include "cmd/other_code/recompile.h"
#include "cmd/reproducer/reproducer.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap {

void export_launch(const replay::Subject& subject, const replay::Changes& changes,
                   const std::string& folder) {
  reproducer::check_folder(folder);
  const replay::Planned planned = replay::make_plan(subject, changes, replay::recorded_sm(subject));
  reproducer::Background background{
      .launch = subject.launch.n,
      .device_name = subject.typed.run().context_of(subject.launch).device_name,
      .changes = planned.changes,
      .doubts = planned.doubts,
      .ptx = planned.code.ptx};
  for (const types::Variable& argument : subject.typed.arguments(subject.launch.kernel)) {
    background.argument_names.push_back(argument.name);
  }
  try {
    if (!background.ptx) background.ptx = other_code::ptx_in_cubin(planned.code.cubin);
  } catch (const Error& failure) {
    log::info(std::string("the project has no PTX: ") + failure.what());
  }
  const uint64_t size = reproducer::write_project(planned.plan, folder, background);
  for (const std::string& change : planned.changes) log::info("changed " + change);
  for (const std::string& note : planned.notes) log::info("note: " + note);
  for (const std::string& doubt : planned.doubts)
    log::warning("its outcome may differ, since " + doubt);
  log::info(
      fmt::format("wrote launch {} to {}, {} with its data. README.md there says how to run it",
                  subject.launch.n, printable(folder), count_of(size, "byte")));
}

}  // namespace cudatap
