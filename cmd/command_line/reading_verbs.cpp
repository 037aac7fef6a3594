// The options of the verbs that read files.

#include <algorithm>
#include <charconv>
#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/bank.h"
#include "cmd/commands/check.h"
#include "cmd/commands/collect.h"
#include "cmd/commands/diff.h"
#include "cmd/commands/sass.h"
#include "cmd/commands/show.h"

namespace cudatap {
namespace {

std::vector<std::string> read_ranks(const std::string& text) {
  const size_t comma = std::min(text.find(','), text.size());
  std::vector<std::string> ranks = {text.substr(0, comma),
                                    text.substr(std::min(comma + 1, text.size()))};
  for (std::string& rank : ranks) {
    if (read_whole_number(rank).empty()) continue;
    throw CLI::ValidationError("--ranks", "'" + text + "' is not two ranks, as in 0,1");
  }
  return ranks;
}

// What `bank` and `sass` share.
void add_kernel_options(CLI::App& parser, KernelChoice& choice) {
  parser.add_option("FILE", choice.file, "Run file, cubin, fat binary, executable or library")
      ->required();
  parser.add_option("--launch", choice.launch, "The launch of a run, with its values")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser.add_option("--kernel", choice.kernel, "The kernel whose name matches, with no values")
      ->type_name("REGEX");
  parser.add_option("--arch", choice.arch, "Which of a binary's architectures, as in sm_90")
      ->type_name("SM");
  parser
      .add_option("--cubin", choice.cubin, "Which of a binary's cubins, if several have the kernel")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  add_signature_option(parser, choice.signatures);
}

// Moves all that follows FILE and is no option out of `words`. CLI11 would take -c[0x0][0x210] and
// -R4 for options, and split [R2,R3] at its comma.
std::vector<std::string> split_off_operands(const CLI::App& parser,
                                            std::vector<std::string>& words) {
  std::vector<std::string> options = {words.front()};
  std::vector<std::string> operands;
  auto word = words.begin() + 1;
  for (; word != words.end() && *word != "--"; ++word) {
    const bool is_option = word->starts_with("--") || *word == "-h";
    (is_option ? options : operands).push_back(*word);
    if (is_option && takes_value(parser, *word) && word + 1 != words.end()) {
      options.push_back(*++word);
    }
  }
  if (word != words.end()) operands.insert(operands.end(), word + 1, words.end());
  if (!operands.empty()) {
    options.insert(options.begin() + 1, operands.front());
    operands.erase(operands.begin());
  }
  words = std::move(options);
  return operands;
}

}  // namespace

Verb add_collect(CLI::App& app) {
  auto arguments = std::make_shared<CollectArguments>();
  CLI::App* parser =
      app.add_subcommand("collect", "Make a run from what an interrupted recording left");
  parser->footer("Example:\n  cudatap collect cudatap.json.partial-x3Fq9a -o rescued.json");
  parser->add_option("DIR", arguments->directory, "The recording's folder")->required();
  parser->add_option("-o,--output", arguments->output, "Run file")
      ->type_name("FILE")
      ->capture_default_str();
  parser->add_flag("--remove", arguments->remove, "Remove DIR once the run is written");
  return {parser, [arguments] { return collect_command(*arguments); }};
}

Verb add_show(CLI::App& app) {
  auto arguments = std::make_shared<ShowArguments>();
  CLI::App* parser = app.add_subcommand("show", "List a run's launches, or show one in full");
  parser->footer("Example:\n  cudatap show cudatap.json --launch 41");
  parser->add_option("RUN", arguments->run, "Run file, or - for standard input")->required();
  parser->add_option("--kernel", arguments->kernel, "List only kernels whose name matches")
      ->type_name("REGEX");
  parser->add_option("--launch", arguments->launch, "Show this launch with all its values")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  add_signature_option(*parser, arguments->signatures);
  parser->add_flag("--json", arguments->json, "Print one JSON object for each launch");
  return {parser, [arguments] { return show_command(*arguments); }};
}

Verb add_diff(CLI::App& app) {
  auto arguments = std::make_shared<DiffArguments>();
  CLI::App* parser = app.add_subcommand("diff", "Find where two runs part");
  parser->footer(
      "Exits with 0 if the runs are the same, 1 if they differ, and 2 if it cannot tell.\n"
      "Example:\n  cudatap diff good.json bad.json");
  parser
      ->add_option("A", arguments->a,
                   "The run to compare with; for a job's files, a folder or a name with %r")
      ->required();
  parser->add_option("B", arguments->b, "The other; without it, the ranks of A are compared");
  parser
      ->add_option_function<std::string>(
          "--ranks", [arguments](const std::string& text) { arguments->ranks = read_ranks(text); },
          "Compare only rank R of A with rank S of B")
      ->type_name("R,S");
  parser->add_flag("--strict", arguments->strict,
                   "Ignore nothing, and count changed code as a difference");
  parser
      ->add_option("--ignore", arguments->ignore_files,
                   "A file of kernels, arguments and constants to ignore")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_tolerance_options(*parser, arguments->rtol, arguments->atol, "A's");
  parser->add_option("--junit", arguments->reports.junit, "Also write the result as JUnit XML")
      ->type_name("FILE");
  parser->add_option("--markdown", arguments->reports.markdown, "Also write it as Markdown")
      ->type_name("FILE");
  parser
      ->add_option("--html", arguments->reports.html,
                   "Also write both runs as a page, side by side")
      ->type_name("FILE");
  parser
      ->add_flag("--no-sass", arguments->no_sass,
                 "Leave machine code and source lines out of that page")
      ->needs("--html");
  add_signature_option(*parser, arguments->signatures);
  CLI::Option* json =
      parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  parser
      ->add_flag("--print-rules", arguments->print_rules,
                 "Print the ignore rules that would silence the differences")
      ->excludes(json);
  parser->add_flag("--exit-125", arguments->exit_125,
                   "Exit with 125 if it cannot tell, so that `git bisect run` skips the commit");
  return {parser, [arguments] { return diff_command(*arguments); }};
}

Verb add_check(CLI::App& app) {
  auto arguments = std::make_shared<CheckArguments>();
  CLI::App* parser = app.add_subcommand("check", "Tell what is wrong, from one run");
  parser->footer(
      "Exits with 1 for a certain finding, 2 if it cannot tell, and else with 0.\n"
      "Example:\n  cudatap check cudatap.json");
  parser
      ->add_option("RUN", arguments->runs,
                   "Run file, or - for standard input; for a job, a folder or a name with %r")
      ->required();
  parser->add_flag("--strict", arguments->strict, "Exit with 1 for a suspicion too");
  parser
      ->add_option("--ignore", arguments->ignore_files,
                   "A file of kernels, arguments, constants and kinds of finding to suppress")
      ->type_name("FILE")
      ->allow_extra_args(false);
  parser->add_option("--junit", arguments->reports.junit, "Also write the result as JUnit XML")
      ->type_name("FILE");
  parser->add_option("--markdown", arguments->reports.markdown, "Also write it as Markdown")
      ->type_name("FILE");
  parser->add_option("--sarif", arguments->reports.sarif, "Also write it as SARIF 2.1.0")
      ->type_name("FILE");
  add_signature_option(*parser, arguments->signatures);
  parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  return {parser, [arguments] { return check_command(*arguments); }};
}

Verb add_bank(CLI::App& app) {
  auto arguments = std::make_shared<BankArguments>();
  CLI::App* parser =
      app.add_subcommand("bank", "Tell what a constant operand is, and what it held");
  parser->footer(
      "With no operand or name, it prints the whole map.\n"
      "Example:\n  cudatap bank cudatap.json --launch 41 'c[0x0][0x214]'");
  add_kernel_options(*parser, arguments->choice);
  parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  parser->add_option("OPERAND", arguments->words,
                     "Operands, lines of disassembly or variables' names; - for standard input");
  const auto take_operands = [arguments, parser](std::vector<std::string>& words) {
    arguments->words = split_off_operands(*parser, words);
  };
  return {parser, [arguments] { return bank_command(*arguments); }, kTrouble, take_operands};
}

Verb add_sass(CLI::App& app) {
  auto arguments = std::make_shared<SassArguments>();
  CLI::App* parser =
      app.add_subcommand("sass", "Disassemble a kernel, with its constant operands explained");
  parser->footer(
      "It runs nvdisasm, from CUDATAP_NVDISASM, PATH or the CUDA toolkit.\n"
      "Example:\n  cudatap sass cudatap.json --launch 41");
  add_kernel_options(*parser, arguments->choice);
  parser->add_flag("--json", arguments->json, "Print one JSON object for each instruction");
  return {parser, [arguments] { return sass_command(*arguments); }};
}

}  // namespace cudatap
