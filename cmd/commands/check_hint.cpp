#include "cmd/commands/check_hint.h"

#include <sys/stat.h>

#include "cmd/check/check.h"
#include "cmd/log/log.h"
#include "cmd/run_reader/reader.h"
#include "cmd/wording/counts.h"
#include "cmd/wording/quoting.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

// The rules take about a tenth of a second for a run of this size. A graph's launches take no room
// in the file, so their number has a limit too.
constexpr off_t kLargestCheckedFile = 8 << 20;
constexpr uint64_t kMostCheckedLaunches = 50'000;

bool is_quick_to_check(const run::End& end, const std::string& name) {
  struct stat status {};
  return end.launches <= kMostCheckedLaunches && stat(name.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode) && status.st_size <= kLargestCheckedFile;
}

// Empty if there is nothing to see.
std::string findings_in_words(const std::string& name) {
  const run_file::Run run = run_file::read_run(name, run_file::Detail::timeline);
  const check::Result result = check::check(types::TypedRun(run));
  const size_t certain = result.count(findings::Certainty::certain);
  if (certain > 0) return count_of(certain, "certain finding");
  return result.findings.empty() ? "" : count_of(result.findings.size(), "suspicion");
}

}  // namespace

void point_to_check(const Recorded& recorded, const std::string& name) {
  // Else it would be taken for an option, or for standard input.
  const std::string path = name.starts_with('-') ? "./" + name : name;
  std::string what = recorded.has_trouble ? "a call failed or a kernel went wrong" : "";
  try {
    if (recorded.end && is_quick_to_check(*recorded.end, path)) what = findings_in_words(path);
  } catch (const std::exception& trouble) {
    log::warning(std::string("cannot check the run: ") + trouble.what());
  }
  if (!what.empty()) {
    log::info(what + "; see: cudatap check " + printable(quoted_where_needed(path)));
  }
}

}  // namespace cudatap
