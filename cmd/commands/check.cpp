#include "cmd/commands/check.h"

#include "cmd/check/check.h"
#include "cmd/commands/signatures.h"
#include "cmd/jobs/run_set.h"
#include "cmd/render/check/reports.h"
#include "cmd/render/output.h"
#include "cmd/render/page.h"
#include "cmd/run_reader/reader.h"
#include "common/base/error.h"

namespace cudatap {
namespace {

// A run file, or a name that stands for none.
struct CheckInput {
  std::string name;
  std::string trouble;
};

std::vector<CheckInput> inputs_of(const CheckArguments& arguments) {
  std::vector<CheckInput> inputs;
  for (const std::string& name : arguments.runs) {
    try {
      const std::vector<std::string> files = jobs::files_of(name);
      for (const std::string& file : files) inputs.push_back({file});
    } catch (const Error& error) {
      inputs.push_back({name, error.what()});
    }
  }
  return inputs;
}

// Returns whether any run could be read.
bool check_runs(const std::vector<CheckInput>& inputs, declarations::Signatures& signatures,
                const check::Options& options, render::CheckReports& reports) {
  bool has_read = false;
  for (const CheckInput& input : inputs) {
    try {
      if (!input.trouble.empty()) throw Error(input.trouble);
      const run_file::Run run = run_file::read_run(input.name, run_file::Detail::timeline);
      const types::TypedRun typed(run, &signatures);
      if (!has_read) warn_of_idle_signatures(signatures, {&typed});
      reports.add(typed, check::check(typed, options));
      has_read = true;
    } catch (const std::exception& trouble) {
      log::error(trouble.what());
      reports.add_trouble(input.name, trouble.what());
    }
  }
  return has_read;
}

}  // namespace

int check_command(const CheckArguments& arguments) {
  const std::vector<CheckInput> inputs = inputs_of(arguments);
  arguments.reports.check_against(arguments.ignore_files);
  for (const CheckInput& input : inputs) arguments.reports.check_against({input.name});
  std::string subject;
  for (const std::string& name : arguments.runs) subject += (subject.empty() ? "" : " ") + name;

  diff::IgnoreRules rules({});
  std::optional<declarations::Signatures> signatures;
  std::string trouble;
  try {
    rules = diff::IgnoreRules(arguments.ignore_files);
    signatures.emplace(arguments.signatures);
  } catch (const Error& error) {
    trouble = error.what();
  }
  render::CheckReports reports(rules, inputs.size() > 1, render::wants_colour());
  if (!signatures) {
    // The reports are written, or CI would show those of an earlier run.
    log::error(trouble);
    reports.add_trouble(subject, trouble);
  } else if (check_runs(inputs, *signatures, {arguments.strict, &rules}, reports)) {
    render::Output output;
    output.write(arguments.json ? reports.json() : reports.text());
    output.flush();
  }
  if (arguments.reports.any()) arguments.reports.write(reports.outcome(subject), reports.sarif());
  if (reports.verdict() == check::Verdict::faulty) return 1;
  return reports.verdict() == check::Verdict::unknown ? 2 : 0;
}

}  // namespace cudatap
