// The options of `dump`.

#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/dump.h"

namespace cudatap {

Verb add_dump(CLI::App& app) {
  auto arguments = std::make_shared<DumpArguments>();
  CLI::App* parser = app.add_subcommand(
      "dump", "Give device memory as it was at a fault, or around a captured launch");
  parser->footer(
      "Example:\n  cudatap dump cudatap.json --launch 56 --arg 0 --when fault -o out.npy");
  const auto add_number = [parser](const char* name, auto& number, const char* meaning) {
    parser->add_option(name, number, meaning)
        ->type_name("N")
        ->transform(CLI::Validator(read_whole_number, ""));
  };
  parser->add_option("RUN", arguments->run, "Run file, recorded with --crash or --capture")
      ->required();
  add_number("--launch", arguments->launch, "The launch whose argument leads to the memory");
  parser->add_option("--arg", arguments->argument, "Its number or name, as in 0, out or cfg.rows")
      ->type_name("K");
  parser->add_option("--symbol", arguments->symbol, "A __device__ variable, in place of --arg")
      ->type_name("NAME");
  parser->add_option("--when", arguments->when, "The moment; fault unless given")
      ->check(CLI::IsMember({"before", "after", "fault"}));
  CLI::Option* output = parser
                            ->add_option("-o,--output", arguments->output,
                                         "Write it raw, or for NumPy if FILE ends in .npy")
                            ->type_name("FILE");
  parser->add_option("--type", arguments->type, "The elements' type, as in float32 or int4")
      ->type_name("TYPE");
  add_number("--skip", arguments->skip, "Leave out the first N elements");
  add_number("--count", arguments->count, "Give at most N elements");
  add_signature_option(*parser, arguments->signatures);
  parser->add_flag("--json", arguments->json, "Print it as one JSON object")->excludes(output);
  return {parser, [arguments] { return dump_command(*arguments); }};
}

}  // namespace cudatap
