#include "cmd/commands/diff.h"

#include "cmd/commands/signatures.h"
#include "cmd/diff/compare.h"
#include "cmd/diff/ignore_rules.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/json.h"
#include "cmd/render/output.h"
#include "cmd/run_file/reader.h"

namespace cudatap {
namespace {

// Prints the comparison, and completes `outcome`.
void compare_and_print(const DiffArguments& arguments, render::Outcome& outcome) {
  declarations::Signatures signatures(arguments.signatures);
  const diff::IgnoreRules rules(arguments.ignore_files);
  const auto runs = run_file::read_runs(arguments.a, arguments.b);
  const types::TypedRun a(runs.first, &signatures);
  const types::TypedRun b(runs.second, &signatures);
  warn_of_idle_signatures(signatures, {&a, &b});
  const diff::Comparison comparison =
      diff::compare(a, b, {arguments.strict, {arguments.rtol, arguments.atol}, &rules});
  const auto text = [&](bool colour) {
    render::Page page(colour);
    render::add_comparison(comparison, a, b, page);
    return page.take();
  };
  render::Output output;
  output.write(arguments.json ? render::comparison_json(comparison) : text(render::wants_colour()));
  output.flush();
  if (arguments.reports.any()) outcome.text = text(false);
  if (comparison.verdict == diff::Verdict::same) outcome.kind = render::Outcome::Kind::passed;
  if (comparison.verdict == diff::Verdict::different) outcome.kind = render::Outcome::Kind::failed;
}

}  // namespace

int diff_command(const DiffArguments& arguments) {
  arguments.reports.check_against({arguments.a, arguments.b});
  render::Outcome outcome{.command = "cudatap diff",
                          .subject = arguments.a + " against " + arguments.b};
  try {
    compare_and_print(arguments, outcome);
  } catch (const std::exception& trouble) {
    // Else CI would show the report of an earlier run, or none.
    log::error(trouble.what());
    outcome.text = trouble.what();
  }
  arguments.reports.write(outcome);
  if (outcome.kind == render::Outcome::Kind::trouble) return 2;
  return outcome.kind == render::Outcome::Kind::passed ? 0 : 1;
}

}  // namespace cudatap
