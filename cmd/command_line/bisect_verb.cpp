// The options of `bisect`.

#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/bisect.h"

namespace cudatap {

Verb add_bisect(CLI::App& app) {
  auto arguments = std::make_shared<BisectArguments>();
  bisect::Request& request = arguments->request;
  CLI::App* parser =
      app.add_subcommand("bisect", "Find the launch, thread and line where two builds part");
  parser->footer(
      "Exits with 0 if the builds agree, 1 if they differ, and 2 if it cannot tell.\n"
      "Example:\n  cudatap bisect --good './app-debug 100' --bad './app 100'");
  parser->add_option("--good", request.commands[bisect::kGood], "A shell command that is right")
      ->type_name("CMD")
      ->required();
  parser->add_option("--bad", request.commands[bisect::kBad], "One that is not")
      ->type_name("CMD")
      ->required();
  parser->add_option("-o,--output", request.folder, "The folder for the runs, traces and logs")
      ->type_name("DIR")
      ->capture_default_str();
  parser
      ->add_option("--launch", request.launch,
                   "Try both builds' code on this launch of the good one, not the first to differ")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser
      ->add_option("--ignore", request.ignore_files,
                   "A file of kernels, arguments and constants to ignore")
      ->type_name("FILE")
      ->allow_extra_args(false);
  parser
      ->add_option("--timeout", request.timeout, "End a step after this long: 600, or 0 for never")
      ->type_name("SECONDS")
      ->transform(CLI::Validator(read_seconds, ""));
  parser->add_option("--max-trace", request.most_records, "Keep at most N instructions of a trace")
      ->type_name("N")
      ->check(CLI::PositiveNumber)
      ->transform(CLI::Validator(read_whole_number, ""))
      ->capture_default_str();
  parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  parser->add_flag("-q,--quiet", arguments->quiet, "Show no progress");
  return {parser, [arguments] { return bisect_command(*arguments); }};
}

}  // namespace cudatap
