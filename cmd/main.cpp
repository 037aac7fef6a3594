// The command line: parses it and calls one verb.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cmd/commands/collect.h"
#include "cmd/commands/diff.h"
#include "cmd/commands/run.h"
#include "cmd/commands/show.h"
#include "cmd/log/log.h"

namespace cudatap {
namespace {

constexpr int kTrouble = 2;

struct Verb {
  CLI::App* parser;
  std::function<int()> call;
  int exit_code_on_trouble = kTrouble;
};

// CLI11 would wrap a negative number around.
const CLI::Validator& whole_number() {
  static const CLI::Validator validator(
      [](const std::string& text) -> std::string {
        const bool digits = !text.empty() && text.size() < 20 &&
                            text.find_first_not_of("0123456789") == std::string::npos;
        return digits ? "" : "'" + text + "' is not a whole number from 0 up";
      },
      "");
  return validator;
}

Verb add_run(CLI::App& app, const std::vector<std::string>& program) {
  auto arguments = std::make_shared<RunArguments>();
  run::Options& options = arguments->options;
  CLI::App* parser = app.add_subcommand("run", "Record a program's kernel launches");
  parser->footer(
      "The program and its arguments follow the options, after an optional --.\n"
      "Example: cudatap run -o good.json ./app --steps 10");
  parser->add_option("-o,--output", arguments->output, "Run file; %h host, %p pid, %r rank")
      ->type_name("FILE")
      ->capture_default_str();
  parser->add_option("--kernel", options.kernel, "Record only kernels whose name matches")
      ->type_name("REGEX");
  parser->add_option("--launch-skip", options.launch_skip, "Leave out the first N that match")
      ->type_name("N")
      ->check(whole_number());
  parser->add_option("--launch-count", options.launch_count, "Record at most N launches")
      ->type_name("N")
      ->check(whole_number());
  parser->add_option("--max-size", options.max_size, "Stop recording at this size, as in 500M")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  parser->add_option("--cupti", options.cupti, "When to use CUPTI")
      ->check(CLI::IsMember({"auto", "on", "off"}))
      ->capture_default_str();
  parser->add_flag("--timing", options.timing, "Record when each kernel ran on the GPU");
  parser->add_flag("--verify", options.verify, "Check with CUPTI that no launch was missed");
  parser->add_flag("--keep-aslr", arguments->keep_aslr, "Leave address randomisation on");
  parser->add_flag_callback("-q,--quiet", log::be_quiet, "Print only warnings and errors");
  const auto call = [arguments, &program] {
    arguments->command = program;
    return run_command(*arguments);
  };
  return {parser, call, kRunFailed};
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
      ->check(whole_number());
  parser->add_flag("--json", arguments->json, "Print one JSON object for each launch");
  return {parser, [arguments] { return show_command(*arguments); }};
}

Verb add_diff(CLI::App& app) {
  auto arguments = std::make_shared<DiffArguments>();
  CLI::App* parser = app.add_subcommand("diff", "Find where two runs part");
  parser->footer(
      "Exits with 0 if the runs are the same, 1 if they differ, and 2 if it cannot tell.\n"
      "Example: cudatap diff good.json bad.json");
  parser->add_option("A", arguments->a, "The run to compare with")->required();
  parser->add_option("B", arguments->b, "The other run")->required();
  parser->add_flag("--strict", arguments->strict, "Count changed code as a difference");
  parser->add_flag("--json", arguments->json, "Print the result as one JSON object");
  return {parser, [arguments] { return diff_command(*arguments); }};
}

// Moves PROGRAM and all after it out of `words`, which start with the verb. CLI11 must not see
// them: it would take the program's options, and words such as "diff", for cudatap's own.
std::vector<std::string> split_off_program(const CLI::App& parser,
                                           std::vector<std::string>& words) {
  auto word = words.begin() + 1;
  while (word != words.end() && word->starts_with('-') && *word != "--") {
    const CLI::Option* option = parser.get_option_no_throw(*word++);
    if (option != nullptr && option->get_items_expected_min() > 0 && word != words.end()) ++word;
  }
  std::vector<std::string> program(word != words.end() && *word == "--" ? word + 1 : word,
                                   words.end());
  words.erase(word, words.end());
  return program;
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("Shows what an unmodified CUDA program hands to the GPU.", "cudatap");
  app.set_version_flag("--version", "cudatap " CUDATAP_VERSION);
  app.require_subcommand(1);
  std::vector<std::string> program;
  const std::vector<Verb> verbs = {add_run(app, program), add_show(app), add_diff(app),
                                   add_collect(app)};
  const auto verb = std::ranges::find_if(verbs, [&](const Verb& candidate) {
    return !words.empty() && candidate.parser->get_name() == words.front();
  });
  const int trouble = verb == verbs.end() ? kTrouble : verb->exit_code_on_trouble;
  try {
    if (verb == verbs.end() && !words.empty() && !words.front().starts_with('-')) {
      throw CLI::ValidationError("'" + words.front() + "' is not a cudatap command");
    }
    if (verb == verbs.begin()) program = split_off_program(*verb->parser, words);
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
