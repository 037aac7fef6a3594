// The options of `replay`.

#include <charconv>
#include <memory>

#include "cmd/command_line/options.h"
#include "cmd/command_line/verbs.h"
#include "cmd/commands/replay.h"

namespace cudatap {
namespace {

// "128", "16,8" or "16x8x2"
run::Dimensions read_dimensions(const std::string& option, const std::string& text) {
  run::Dimensions dimensions = {1, 1, 1};
  const char* at = text.data();
  const char* end = at + text.size();
  for (uint32_t& extent : dimensions) {
    const auto [after, failure] = std::from_chars(at, end, extent);
    if (failure != std::errc() || extent == 0) break;
    if (after == end) return dimensions;
    if (*after != ',' && *after != 'x') break;
    at = after + 1;
  }
  throw CLI::ValidationError(option,
                             "'" + text + "' is not X, X,Y or X,Y,Z, with numbers from 1 up");
}

// Unlike a limit, it may be as small as 0.
std::string read_any_size(std::string& text) {
  return read_whole_number(text).empty() ? "" : read_size(text);
}

void add_change_options(CLI::App& parser, replay::Changes& changes) {
  parser.add_option("--set", changes.assignments, "Change an argument or a constant")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  parser.add_option("--code", changes.code, "Run the kernel of this cubin, PTX, executable or .cu")
      ->type_name("FILE");
  parser.add_option("--kernel", changes.kernel, "Its name in that file, if that is another")
      ->type_name("REGEX");
  parser
      .add_option("--compiler-option", changes.compiler_options,
                  "For nvcc with a .cu file, and else for ptxas, as in --compiler-option=-G")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  const auto add_dimensions = [&parser](const char* name, auto& dimensions, const char* meaning) {
    parser
        .add_option_function<std::string>(
            name,
            [name, &dimensions](const std::string& text) {
              dimensions = read_dimensions(name, text);
            },
            meaning)
        ->type_name("X,Y,Z");
  };
  add_dimensions("--grid", changes.grid, "Launch another number of blocks");
  add_dimensions("--block", changes.block, "Launch blocks of another size");
  parser.add_option("--shared", changes.shared, "Give it another amount of dynamic shared memory")
      ->type_name("SIZE")
      ->transform(CLI::Validator(read_any_size, ""));
}

}  // namespace

Verb add_replay(CLI::App& app) {
  auto arguments = std::make_shared<ReplayArguments>();
  CLI::App* parser = app.add_subcommand("replay", "Run a captured launch again, alone");
  parser->footer(
      "It runs the GPU code that is in the recording.\n"
      "Example:\n  cudatap replay cudatap.json --launch 41 --set cfg.dt=0.01 --rtol 1e-6");
  parser->add_option("RUN", arguments->run, "Run file, recorded with --capture")->required();
  parser
      ->add_option("--launch", arguments->launch,
                   "The launch; unless given, all that were captured")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  add_change_options(*parser, arguments->changes);
  parser->add_option("--repeat", arguments->repeat, "Run it N times, to show races and its time")
      ->type_name("N")
      ->transform(CLI::Validator(read_whole_number, ""));
  add_tolerance_options(*parser, arguments->rtol, arguments->atol, "the recorded");
  parser
      ->add_option("--type", arguments->type,
                   "The elements of buffers with no known type, as in float32")
      ->type_name("TYPE");
  parser->add_option("--timeout", arguments->timeout, "Give up on a kernel that takes longer")
      ->type_name("SECONDS")
      ->transform(CLI::Validator(read_seconds, ""));
  add_signature_option(*parser, arguments->signatures);
  parser->add_flag("--json", arguments->json, "Print one JSON object for each launch");
  parser->add_flag("--exit-125", arguments->exit_125,
                   "Exit 125 where it cannot tell, for git bisect run");
  parser->add_flag("--sweep", arguments->sweep, "Compile its PTX at -O0 to -O3, and run each");
  parser
      ->add_option("--export", arguments->export_folder,
                   "Write a project that runs it without cudatap")
      ->type_name("DIR")
      ->excludes("--sweep", "--repeat", "--rtol", "--atol", "--type", "--timeout", "--json");
  return {parser, [arguments] { return replay_command(*arguments); }};
}

}  // namespace cudatap
