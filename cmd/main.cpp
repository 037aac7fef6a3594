// The command line: parses it and calls one verb.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/commands/bank.h"
#include "cmd/commands/baseline.h"
#include "cmd/commands/collect.h"
#include "cmd/commands/diff.h"
#include "cmd/commands/run.h"
#include "cmd/commands/sass.h"
#include "cmd/commands/show.h"
#include "cmd/log/log.h"

namespace cudatap {
namespace {

constexpr int kTrouble = 2;

struct Verb {
  CLI::App* parser;
  std::function<int()> call;
  int exit_code_on_trouble = kTrouble;
  // Moves the words that CLI11 must not see out of the command line, which starts with the verb.
  std::function<void(std::vector<std::string>&)> take_own_words;
};

// Moves the decimal number that starts `text` out of it. CLI11 would read 010 as octal, and wrap a
// negative number around.
std::optional<uint64_t> take_number(std::string_view& text) {
  uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc()) return std::nullopt;
  text = {end, text.end()};
  return number;
}

// This and the next rewrite an option's text as plain digits, or return what is wrong with it.
std::string read_whole_number(std::string& text) {
  std::string_view rest = text;
  const std::optional<uint64_t> number = take_number(rest);
  if (!number || !rest.empty() || *number > INT64_MAX) {
    return "'" + text + "' is not a whole number from 0 to 2^63 - 1";
  }
  text = std::to_string(*number);
  return "";
}

std::string read_size(std::string& text) {
  // Less leaves no room for a launch, and is most likely a size that lacks its unit.
  constexpr uint64_t kSmallest = uint64_t{1} << 10;
  constexpr uint64_t kLargest = uint64_t{1} << 50;
  constexpr std::string_view kUnits = "kmgt";
  const std::string lower = CLI::detail::to_lower(text);
  std::string_view rest = lower;
  const uint64_t number = take_number(rest).value_or(0);
  if (rest.starts_with(' ')) rest.remove_prefix(1);
  size_t shift = 0;
  if (const size_t unit = kUnits.find_first_of(rest.substr(0, 1)); unit != std::string_view::npos) {
    shift = 10 * (unit + 1);
    rest.remove_prefix(rest.substr(1).starts_with('i') ? 2 : 1);
  }
  if ((!rest.empty() && rest != "b") || number > kLargest >> shift || number << shift < kSmallest) {
    return "'" + text + "' is not a size from 1K to 1024T: give a whole number, as in 500M or 2G";
  }
  text = std::to_string(number << shift);
  return "";
}

std::string check_tolerance(const std::string& text) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_sound = failure == std::errc() && end == text.data() + text.size() &&
                        std::isfinite(number) && number >= 0;
  return is_sound ? "" : "'" + text + "' is not a number from 0 up, such as 1e-6";
}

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

void add_signature_option(CLI::App& parser, std::vector<std::string>& signatures) {
  parser
      .add_option("--signature", signatures,
                  "Types that the program does not tell, as C++ declarations or @FILE")
      ->type_name("TEXT")
      ->allow_extra_args(false);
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

bool takes_value(const CLI::App& parser, const std::string& name) {
  const CLI::Option* option = parser.get_option_no_throw(name);
  return option != nullptr && option->get_items_expected_min() > 0;
}

// Moves PROGRAM and all after it out of `words`, which start with the verb. CLI11 must not see
// them: it would take the program's options, and words such as "diff", for cudatap's own.
std::vector<std::string> split_off_program(const CLI::App& parser,
                                           std::vector<std::string>& words) {
  auto word = words.begin() + 1;
  while (word != words.end() && word->starts_with('-') && *word != "--") {
    std::string name = *word++;
    // In a cluster such as -qo, only the last option can take the next word.
    while (name.size() > 2 && name[1] != '-' && !takes_value(parser, name.substr(0, 2)))
      name.erase(1, 1);
    if (takes_value(parser, name) && word != words.end()) ++word;
  }
  std::vector<std::string> program(word != words.end() && *word == "--" ? word + 1 : word,
                                   words.end());
  words.erase(word, words.end());
  return program;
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

// What `run` and `baseline` share.
void add_recording_options(CLI::App& parser, RunArguments& arguments) {
  run::Options& options = arguments.options;
  parser.add_option("--kernel", options.kernel, "Record only kernels whose name matches")
      ->type_name("REGEX");
  parser.add_option("--range", options.range, "Record only launches inside this NVTX range")
      ->type_name("NAME");
  parser.add_option("--launch-skip", options.launch_skip, "Leave out the first N that match")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser.add_option("--launch-count", options.launch_count, "Record at most N launches")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser.add_option("--max-size", options.max_size, "Stop recording at this size, as in 500M")
      ->transform(CLI::Validator(read_size, ""))
      ->type_name("SIZE");
  parser.add_option("--cupti", options.cupti, "When to use CUPTI")
      ->check(CLI::IsMember({"auto", "on", "off"}))
      ->capture_default_str();
  parser.add_flag("--hash", options.hash, "Hash each launch's buffers before and after it");
  parser.add_flag("--stacks", options.stacks, "Record the file and line of each call");
  parser.add_flag("--timing", options.timing, "Record when each kernel ran on the GPU");
  parser.add_flag("--verify", options.verify, "Check with CUPTI that no launch was missed");
  parser.add_flag("--keep-aslr", arguments.keep_aslr, "Leave address randomisation on");
  parser.add_flag_callback("-q,--quiet", log::be_quiet, "Print only warnings and errors");
  parser.parse_complete_callback([&options] {
    // It matches every kernel, so the run must not pass for a filtered one.
    if (options.kernel == "") options.kernel.reset();
  });
}

Verb add_run(CLI::App& app) {
  auto arguments = std::make_shared<RunArguments>();
  CLI::App* parser = app.add_subcommand("run", "Record a program's kernel launches");
  parser->footer(
      "The program and its arguments follow the options, after an optional --.\n"
      "Example: cudatap run -o good.json ./app --steps 10");
  parser->add_option("-o,--output", arguments->output, "Run file; %h host, %p pid, %r rank")
      ->type_name("FILE")
      ->capture_default_str();
  add_recording_options(*parser, *arguments);
  const auto take_program = [arguments, parser](std::vector<std::string>& words) {
    arguments->command = split_off_program(*parser, words);
  };
  return {parser, [arguments] { return run_command(*arguments); }, kRunFailed, take_program};
}

Verb add_baseline(CLI::App& app) {
  auto arguments = std::make_shared<BaselineArguments>();
  CLI::App* parser =
      app.add_subcommand("baseline", "Record several good runs, and learn what varies among them");
  parser->footer(
      "The program and its arguments follow the options, after an optional --.\n"
      "Example: cudatap baseline -o baseline.json --hash python train.py");
  parser->add_option("-o,--output", arguments->run.output, "Run file; %h host, %p pid, %r rank")
      ->type_name("FILE")
      ->capture_default_str();
  parser->add_option("--runs", arguments->runs, "How many runs to record")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""))
      ->capture_default_str();
  add_recording_options(*parser, arguments->run);
  const auto take_program = [arguments, parser](std::vector<std::string>& words) {
    arguments->run.command = split_off_program(*parser, words);
  };
  return {parser, [arguments] { return baseline_command(*arguments); }, kRunFailed, take_program};
}

Verb add_collect(CLI::App& app) {
  auto arguments = std::make_shared<CollectArguments>();
  CLI::App* parser =
      app.add_subcommand("collect", "Make a run from what an interrupted recording left");
  parser->footer("Example: cudatap collect cudatap.json.partial-x3Fq9a -o rescued.json");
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
  parser->footer("Example: cudatap show cudatap.json --launch 41");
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
      "Example: cudatap diff good.json bad.json");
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
  parser->add_option("--rtol", arguments->rtol, "Let floats differ by this share of A's value")
      ->type_name("X")
      ->check(CLI::Validator(check_tolerance, ""));
  parser->add_option("--atol", arguments->atol, "Let floats differ by this much")
      ->type_name("X")
      ->check(CLI::Validator(check_tolerance, ""));
  parser->add_option("--junit", arguments->reports.junit, "Also write the result as JUnit XML")
      ->type_name("FILE");
  parser->add_option("--markdown", arguments->reports.markdown, "Also write it as Markdown")
      ->type_name("FILE");
  add_signature_option(*parser, arguments->signatures);
  CLI::Option* json =
      parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  parser
      ->add_flag("--print-rules", arguments->print_rules,
                 "Print the ignore rules that would silence the differences")
      ->excludes(json);
  return {parser, [arguments] { return diff_command(*arguments); }};
}

Verb add_bank(CLI::App& app) {
  auto arguments = std::make_shared<BankArguments>();
  CLI::App* parser =
      app.add_subcommand("bank", "Tell what a constant operand is, and what it held");
  parser->footer(
      "With no operand or name, it prints the whole map.\n"
      "Example: cudatap bank cudatap.json --launch 41 'c[0x0][0x214]'");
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
      "Example: cudatap sass cudatap.json --launch 41");
  add_kernel_options(*parser, arguments->choice);
  parser->add_flag("--json", arguments->json, "Print one JSON object for each instruction");
  return {parser, [arguments] { return sass_command(*arguments); }};
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Shows what an unmodified CUDA program hands to the GPU.", "cudatap");
  app.set_version_flag("--version", "cudatap " CUDATAP_VERSION);
  app.require_subcommand(1);
  const std::vector<Verb> verbs = {add_run(app),  add_show(app), add_diff(app),   add_baseline(app),
                                   add_bank(app), add_sass(app), add_collect(app)};
  const auto verb = std::ranges::find_if(verbs, [&](const Verb& candidate) {
    return !words.empty() && candidate.parser->get_name() == words.front();
  });
  const int trouble = verb == verbs.end() ? kTrouble : verb->exit_code_on_trouble;
  try {
    if (verb == verbs.end() && !words.empty() && !words.front().starts_with('-')) {
      throw CLI::ValidationError("'" + words.front() + "' is not a cudatap command");
    }
    if (verb != verbs.end() && verb->take_own_words) verb->take_own_words(words);
    std::ranges::reverse(words);  // CLI11 takes them from the back
    app.parse(words);
    if (verb == verbs.end()) throw CLI::ValidationError("the command must come first");
    return verb->call();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : trouble;
  } catch (const std::exception& error) {
    log::error(error.what());
    return trouble;
  }
}

}  // namespace
}  // namespace cudatap

int main(int argc, char** argv) {
  try {
    return cudatap::dispatch({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    cudatap::log::error(error.what());
    return cudatap::kTrouble;
  }
}
