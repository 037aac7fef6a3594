#include "comparing.h"

#include "cmd/render/diff_text.h"

namespace cudatap::testing {
namespace {

run_file::Run record(const Program& program, bool b) {
  RunBuilder builder(b ? 0x7e5500000000 : 0x7f0000000000);
  program(builder, b);
  run_file::Run run = builder.finish();
  run.path = b ? "b.json" : "a.json";
  return run;
}

std::string number(const std::optional<uint64_t>& n) {
  return n ? std::to_string(*n) : "-";
}

}  // namespace

diff::Comparison compare(const Program& program, const diff::Options& options) {
  const run_file::Run a = record(program, false);
  const run_file::Run b = record(program, true);
  return diff::compare(types::TypedRun(a), types::TypedRun(b), options);
}

std::string outline(const diff::Comparison& comparison) {
  if (comparison.differences.empty()) return std::string(name_of(comparison.verdict));
  std::string text;
  for (const diff::Difference& group : comparison.differences) {
    if (!text.empty()) text += '\n';
    text += number(group.a) + '/' + number(group.b);
    if (group.count > 1) text += " x" + std::to_string(group.count);
    const char* separator = " ";
    for (const diff::Change& change : group.changes) {
      text +=
          separator + change.name + ": " + change.a.value_or("-") + " -> " + change.b.value_or("-");
      separator = "; ";
    }
  }
  return text;
}

std::string outline(const Program& program) {
  return outline(compare(program));
}

std::string report(const Program& program) {
  const run_file::Run run_a = record(program, false);
  const run_file::Run run_b = record(program, true);
  const types::TypedRun a(run_a);
  const types::TypedRun b(run_b);
  render::Page page(false);
  render::add_comparison(diff::compare(a, b), a, b, page);
  return page.take();
}

}  // namespace cudatap::testing
