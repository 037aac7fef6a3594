#include "cmd/commands/bisect.h"

#include "cmd/launch/brood.h"
#include "cmd/launch/environment.h"
#include "cmd/log/log.h"
#include "cmd/render/bisect/bisect_json.h"
#include "cmd/render/bisect/bisect_text.h"
#include "cmd/render/output.h"
#include "cmd/render/page.h"
#include "common/base/error.h"

namespace cudatap {

int bisect_command(const BisectArguments& arguments) {
  const std::string& folder = arguments.request.folder;
  // `run -o` would put the host, the pid or the rank there.
  if (folder.empty() || folder.starts_with('-') || folder.find('%') != std::string::npos) {
    throw Error("-o needs the name of a folder, with no % in it and no - at its start");
  }
  guard_standard_descriptors();
  if (arguments.quiet) log::be_quiet();
  try {
    const bisect::Report report = bisect::hunt(arguments.request);
    render::Output output;
    output.write(arguments.json ? render::bisect_json(report)
                                : render::bisect_text(report, render::wants_colour()));
    output.flush();
    if (report.verdict == diff::Verdict::unknown) return 2;
    return report.verdict == diff::Verdict::same ? 0 : 1;
  } catch (const Interrupted& interrupted) {
    return 128 + interrupted.signal;
  }
}

}  // namespace cudatap
