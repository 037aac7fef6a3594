#include "cmd/commands/replay_sweep.h"

#include <fmt/format.h>

#include "cmd/launch/devices.h"
#include "cmd/other_code/build_options.h"
#include "cmd/other_code/recompile.h"
#include "cmd/render/replay/sweep_view.h"
#include "cmd/wording/quoting.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

// That of the GPU which a replay will choose.
unsigned sweep_architecture(const replay::Subject& subject) {
  const unsigned recorded = replay::recorded_sm(subject);
  const std::vector<unsigned> present = device_architectures();
  return present.empty() || std::ranges::count(present, recorded) != 0 ? recorded : present.front();
}

// All that the user gave, but for what chooses the code and the form of the report.
std::vector<std::string> words_for_each_level(const ReplayArguments& arguments, uint64_t launch) {
  const replay::Changes& changes = arguments.changes;
  std::vector<std::string> words{arguments.run.starts_with('-') ? "./" + arguments.run
                                                                : arguments.run};
  const auto add = [&words](const char* option, const auto& value) {
    words.push_back(fmt::format("--{}={}", option, value));
  };
  add("launch", launch);
  for (const std::string& assignment : changes.assignments) add("set", assignment);
  if (changes.grid) add("grid", fmt::format("{}", fmt::join(*changes.grid, ",")));
  if (changes.block) add("block", fmt::format("{}", fmt::join(*changes.block, ",")));
  if (changes.shared) add("shared", *changes.shared);
  if (arguments.repeat != 1) add("repeat", arguments.repeat);
  if (arguments.rtol != 0) add("rtol", arguments.rtol);
  if (arguments.atol != 0) add("atol", arguments.atol);
  if (arguments.type) add("type", *arguments.type);
  if (arguments.timeout)
    add("timeout",
        std::chrono::duration<double>(std::chrono::nanoseconds(*arguments.timeout)).count());
  for (const std::string& signature : arguments.signatures) add("signature", signature);
  return words;
}

std::string command_for_a_level(std::vector<std::string> words, const replay::Changes& changes,
                                bool is_source) {
  if (changes.code) words.push_back("--code=" + *changes.code);
  if (changes.kernel) words.push_back("--kernel=" + *changes.kernel);
  for (const std::string& option : changes.compiler_options)
    words.push_back("--compiler-option=" + option);
  std::string command = "cudatap replay";
  for (const std::string& word : words) command += ' ' + quoted_where_needed(word);
  return command + (is_source ? " --compiler-option=-Xptxas=" : " --compiler-option=");
}

}  // namespace

int sweep_launch(const ReplayArguments& arguments, const replay::Subject& subject,
                 int cannot_tell) {
  const replay::Changes& changes = arguments.changes;
  const bool is_source = changes.code && other_code::is_source(*changes.code);
  if (other_code::asks_for_debug_code(changes.compiler_options, is_source)) {
    throw Error(
        "ptxas does not optimise with -G. To sweep the PTX of such a build, write it with `nvcc -G "
        "-ptx`, and give that with --code");
  }
  if (!is_source && other_code::sets_level(changes.compiler_options)) {
    throw Error("--sweep sets each level by itself: leave it out of --compiler-option");
  }
  const unsigned sm = sweep_architecture(subject);
  const other_code::Code code =
      other_code::with_ptx(replay::code_to_run(subject, changes, sm),
                           changes.code ? printable(*changes.code) : "the recorded code");
  const std::vector<std::string> words = words_for_each_level(arguments, subject.launch.n);
  const sweep::Sweep sweep = sweep::run_sweep(
      code, sm, is_source ? std::vector<std::string>() : changes.compiler_options, words);

  render::SweepView view{subject.typed, subject.launch, sweep, sweep.changes,
                         command_for_a_level(words, changes, is_source)};
  if (changes.code)
    view.changes.insert(view.changes.begin(), "the PTX of " + printable(*changes.code));
  arguments.json ? render::print_sweep_json(view) : render::print_sweep(view);
  if (sweep.verdict == diff::Verdict::unknown) return cannot_tell;
  return sweep.verdict == diff::Verdict::same ? 0 : 1;
}

}  // namespace cudatap
