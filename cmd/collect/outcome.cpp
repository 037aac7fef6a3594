#include "cmd/collect/outcome.h"

#include "cmd/log/log.h"
#include "cmd/wording/counts.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

void report_verification(const run::Verification& verify) {
  const std::string seen = "CUPTI saw " + count_of(verify.kernels, "kernel") + " run";
  if (verify.missing != 0) {
    log::warning("--verify: " + seen + ", and cudatap missed " + grouped(verify.missing));
  } else if (!verify.finished) {
    log::warning("--verify did not finish: " + seen +
                 " before its count ended, none of them missed");
  } else {
    log::info("verified: " + seen + ", and none is missing");
  }
}

}  // namespace

void report_outcome(const run::End& end, const std::string& output) {
  for (const std::string& note : end.notes) log::warning(printable(note));
  for (const run::Gap& gap : end.gaps) log::warning("the run is incomplete: " + gap.message);
  if (end.verify) report_verification(*end.verify);
  const std::string of_all =
      end.launches_seen != end.launches
          ? grouped(end.launches) + " of " + count_of(end.launches_seen, "launch", "launches")
          : count_of(end.launches, "launch", "launches");
  log::info("recorded " + of_all + " in " + output);
}

}  // namespace cudatap
