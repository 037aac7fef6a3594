#include "cmd/commands/diff.h"

#include "cmd/commands/signatures.h"
#include "cmd/diff/compare.h"
#include "cmd/render/diff_text.h"
#include "cmd/render/json.h"
#include "cmd/render/output.h"
#include "cmd/run_file/reader.h"

namespace cudatap {

int diff_command(const DiffArguments& arguments) {
  declarations::Signatures signatures(arguments.signatures);
  const auto runs = run_file::read_runs(arguments.a, arguments.b);
  const types::TypedRun a(runs.first, &signatures);
  const types::TypedRun b(runs.second, &signatures);
  warn_of_idle_signatures(signatures, {&a, &b});
  const diff::Comparison comparison = diff::compare(a, b, {.strict = arguments.strict});
  render::Output output;
  if (arguments.json) {
    output.write(render::comparison_json(comparison));
  } else {
    render::Page page(render::wants_colour());
    render::add_comparison(comparison, a, b, page);
    output.write(page.take());
  }
  output.flush();
  if (comparison.verdict == diff::Verdict::unknown) return 2;
  return comparison.verdict == diff::Verdict::same ? 0 : 1;
}

}  // namespace cudatap
