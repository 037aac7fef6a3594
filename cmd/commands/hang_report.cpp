#include "cmd/commands/hang_report.h"

#include <cstdio>

#include "cmd/faults/rules.h"
#include "cmd/log/log.h"
#include "cmd/render/check/finding_text.h"
#include "cmd/run_reader/reader.h"

namespace cudatap {

void report_hangs(const std::string& name) {
  try {
    const run_file::Run run = run_file::read_run(name, run_file::Detail::timeline);
    const types::TypedRun typed(run);
    findings::Findings found;
    faults::find({typed, run}, found);
    const check::Result result{check::Verdict::faulty, std::move(found.all),
                               std::move(found.unchecked)};
    render::Page page(false);
    render::add_findings(typed, render::ShortNames({&typed}), result, page);
    page.line();
    std::fputs(page.take().c_str(), stderr);
  } catch (const std::exception& failure) {
    log::warning(failure.what());
  }
}

}  // namespace cudatap
