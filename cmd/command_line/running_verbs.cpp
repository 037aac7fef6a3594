// The options of the verbs that start a program.

#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/probe_list.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/baseline.h"
#include "cmd/commands/probe.h"
#include "cmd/commands/run.h"
#include "cmd/log/log.h"
#include "cmd/self_test/program.h"

namespace cudatap {
namespace {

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

// `call` keeps `command` alive.
Verb running_verb(CLI::App* parser, const std::string& example, std::vector<std::string>& command,
                  std::function<int()> call) {
  parser->footer(
      "The program and its arguments follow the options, after an optional --.\n"
      "Example:\n  " +
      example);
  const auto take_program = [parser, &command](std::vector<std::string>& words) {
    command = split_off_program(*parser, words);
  };
  return {parser, std::move(call), kRunFailed, take_program, true};
}

void add_output_option(CLI::App& parser, std::string& output, const std::string& content) {
  parser.add_option("-o,--output", output, content + "; %h host, %p pid, %r rank")
      ->type_name("FILE")
      ->capture_default_str();
}

// `action` is what the verb does to a launch.
void add_launcher_options(CLI::App& parser, RunArguments& arguments, const std::string& action) {
  run::Options& options = arguments.options;
  parser.add_option("--range", options.range, action + " only launches inside this NVTX range")
      ->type_name("NAME");
  parser.add_option("--launch-skip", options.launch_skip, "Leave out the first N that match")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser.add_option("--launch-count", options.launch_count, action + " at most N launches")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser.add_option("--cupti", options.cupti, "When to use CUPTI")
      ->check(CLI::IsMember({"auto", "on", "off"}))
      ->capture_default_str();
  parser.add_flag("--keep-aslr", arguments.keep_aslr, "Leave address randomisation on");
  parser.add_flag_callback("-q,--quiet", log::be_quiet, "Print only warnings and errors");
}

// What `run` and `baseline` share.
void add_recording_options(CLI::App& parser, RunArguments& arguments) {
  run::Options& options = arguments.options;
  add_output_option(parser, arguments.output, "Run file");
  parser.add_option("--kernel", options.kernel, "Record only kernels whose name matches")
      ->type_name("REGEX");
  add_launcher_options(parser, arguments, "Record");
  parser.add_option("--max-size", options.max_size, "Stop recording at this size, as in 500M")
      ->transform(CLI::Validator(read_size, ""))
      ->type_name("SIZE");
  parser.add_flag("--hash", options.hash, "Hash each launch's buffers before and after it");
  parser.add_flag("--stacks", options.stacks, "Record the file and line of each call");
  parser.add_flag("--read-banks", options.read_banks, "Read the constant banks inside each kernel");
  parser.add_flag("--timing", options.timing, "Record when each kernel ran on the GPU");
  parser.add_flag("--verify", options.verify, "Check with CUPTI that no launch was missed");
  parser.parse_complete_callback([&options] {
    // It matches every kernel, so the run must not pass for a filtered one.
    if (options.kernel == "") options.kernel.reset();
  });
}

}  // namespace

Verb add_run(CLI::App& app) {
  auto arguments = std::make_shared<RunArguments>();
  CLI::App* parser = app.add_subcommand("run", "Record a program's kernel launches");
  add_recording_options(*parser, *arguments);
  run::Options& options = arguments->options;
  parser->add_flag("--crash", options.crash,
                   "At a fault, keep the launch, thread, line and memory");
  parser
      ->add_option("--max-dump", options.max_dump, "How much memory --crash saves; 1G unless given")
      ->transform(CLI::Validator(read_size, ""))
      ->type_name("SIZE");
  parser
      ->add_option("--timeout", options.timeout,
                   "Report what hangs after this time, and end the program")
      ->transform(CLI::Validator(read_seconds, ""))
      ->type_name("SECONDS");
  parser->add_flag("--nan", arguments->options.nan, "Watch for the first NaN, for check to name");
  parser
      ->add_option("--capture", options.capture,
                   "Save the memory of matching launches, for replay. --launch-skip and "
                   "--launch-count then choose among them")
      ->type_name("REGEX");
  parser
      ->add_option("--max-capture", options.max_capture,
                   "How much --capture saves; 16G unless given")
      ->transform(CLI::Validator(read_size, ""))
      ->type_name("SIZE");
  return running_verb(parser, "cudatap run -o good.json ./app --steps 10", arguments->command,
                      [arguments] { return run_command(*arguments); });
}

Verb add_baseline(CLI::App& app) {
  auto arguments = std::make_shared<BaselineArguments>();
  CLI::App* parser =
      app.add_subcommand("baseline", "Record several good runs, and learn what varies among them");
  parser->add_option("--runs", arguments->runs, "How many runs to record")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""))
      ->capture_default_str();
  add_recording_options(*parser, arguments->run);
  return running_verb(parser, "cudatap baseline -o baseline.json --hash python train.py",
                      arguments->run.command, [arguments] { return baseline_command(*arguments); });
}

Verb add_probe(CLI::App& app) {
  auto arguments = std::make_shared<ProbeArguments>();
  arguments->run.output.clear();
  CLI::App* parser = app.add_subcommand("probe", "Log values from inside a program's kernels");
  add_probe_options(*parser);
  add_output_option(*parser, arguments->output, "JSON Lines, in place of text on stderr");
  parser->add_flag("--by-thread", arguments->by_thread, "Print at the end, thread by thread");
  parser->add_option("--first", arguments->first, "Show only the first N records")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  parser
      ->add_option("--buffer", arguments->buffer_size,
                   "Room for records in flight; 16M unless given")
      ->type_name("SIZE")
      ->transform(CLI::Validator(read_size, ""));
  parser->add_flag("--drop", arguments->drops,
                   "Drop records when the buffer is full, and never wait");
  parser->add_option("--keep-run", arguments->run.output, "Also write a run file of these launches")
      ->type_name("FILE");
  parser->add_flag_function(
      "--self-test,!--no-self-test",
      [arguments](int64_t count) {
        arguments->self_test = count > 0 ? self_test::When::always : self_test::When::never;
      },
      "Whether to try probes on known kernels first; unless given, on any GPU but sm_90");
  add_signature_option(*parser, arguments->signatures);
  add_launcher_options(*parser, arguments->run, "Probe");
  return running_verb(parser,
                      "cudatap probe --kernel blur --at blur.cu:36 --if 'threadIdx.x == 0' ./app",
                      arguments->run.command, [arguments, parser] {
                        arguments->probes = probes_given(*parser);
                        return probe_command(*arguments);
                      });
}

Verb add_self_test_program(CLI::App& app) {
  auto sm = std::make_shared<unsigned>();
  CLI::App* parser = app.add_subcommand(self_test::kProgramVerb)->group("");
  parser->add_option("SM", *sm)->required();
  return {parser, [sm] {
            self_test::run_program(*sm);
            return 0;
          }};
}

}  // namespace cudatap
