// An ignore file, in any form that it is kept in, and what its rules do to a comparison.
#include "cmd/diff/compare.h"
#include "cmd/diff/ignore_rules.h"
#include "input_file.h"
#include "sample_run.h"
#include "targets.h"

namespace cudatap::fuzz {

bool fuzz_ignore_file(Bytes input) {
  static const run_file::Run run_a = sample_run(1);
  static const run_file::Run run_b = sample_run(2);
  static const types::TypedRun a(run_a);
  static const types::TypedRun b(run_b);
  const InputFile file(input);
  std::optional<diff::IgnoreRules> rules;
  if (!succeeds([&] { rules.emplace(std::vector{file.path()}); })) return false;
  const diff::Verdict verdict = diff::compare(a, b, {.rules = &*rules}).verdict;
  require(!rules->all().empty() || verdict == diff::Verdict::different, "only a rule ignores");
  return true;
}

}  // namespace cudatap::fuzz
