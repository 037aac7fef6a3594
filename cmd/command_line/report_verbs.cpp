// The options of `report` and `export`.

#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/report.h"

namespace cudatap {
namespace {

void add_exported_run(CLI::App& parser, ExportArguments& arguments) {
  parser.add_option("RUN", arguments.run, "Run file, or - for standard input")->required();
  parser.add_option("--kernel", arguments.kernel, "Take only kernels whose name matches")
      ->type_name("REGEX");
  add_signature_option(parser, arguments.signatures);
}

}  // namespace

Verb add_report(CLI::App& app) {
  auto arguments = std::make_shared<ReportArguments>();
  arguments->output = "cudatap.html";
  CLI::App* parser = app.add_subcommand("report", "Write a run as one page for a browser");
  parser->footer("Example:\n  cudatap report cudatap.json -o run.html");
  parser->add_option("-o,--output", arguments->output, "The page, or - for standard output")
      ->type_name("FILE")
      ->capture_default_str();
  add_exported_run(*parser, *arguments);
  parser->add_option("--launch", arguments->launch, "Open the page at this launch")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser->add_option("--ignore", arguments->ignore_files, "A file of findings to suppress")
      ->type_name("FILE")
      ->allow_extra_args(false);
  parser->add_flag("--no-sass", arguments->no_sass,
                   "Leave out the machine code and its source lines");
  return {parser, [arguments] { return report_command(*arguments); }};
}

Verb add_export(CLI::App& app) {
  auto arguments = std::make_shared<ExportArguments>();
  CLI::App* parser = app.add_subcommand("export", "Write a run as a trace for Perfetto");
  parser->footer("Example:\n  cudatap export cudatap.json --perfetto trace.json");
  parser->add_option("--perfetto", arguments->output, "The trace, or - for standard output")
      ->type_name("FILE")
      ->required();
  add_exported_run(*parser, *arguments);
  return {parser, [arguments] { return export_command(*arguments); }};
}

}  // namespace cudatap
