#include "cmd/sweep/sweep.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "cmd/other_code/recompile.h"
#include "common/base/file.h"
#include "common/base/scratch_folder.h"
#include "common/cubin/module_code.h"

namespace cudatap::sweep {
namespace {

void add_new_notes(const std::vector<std::string>& notes, Sweep& sweep) {
  for (const std::string& note : notes) {
    if (std::ranges::count(sweep.notes, note) == 0) sweep.notes.push_back(note);
  }
}

bool have_one_outcome(const ChildReport& a, const ChildReport& b) {
  return a.repeats_itself && b.repeats_itself && a.result && a.result == b.result &&
         (*a.result != 0 || (!a.outputs.empty() && a.outputs == b.outputs));
}

void compare_levels(Sweep& sweep) {
  std::string doubt;
  for (Level& level : sweep.levels) {
    for (const Level& other : sweep.levels) {
      if (&other == &level) continue;
      if (have_one_outcome(level.replay, other.replay)) {
        level.agrees_with.push_back(other.option);
      } else if (doubt.empty() && level.code == other.code && level.replay.result &&
                 other.replay.result) {
        doubt = fmt::format(
            "{} and {} have the same instructions and not one outcome, so the kernel "
            "does not repeat itself, and the level need not be the cause",
            level.option, other.option);
      }
    }
  }
  if (!doubt.empty()) sweep.notes.push_back(doubt);
}

Verdict verdict_of_all(const std::vector<Level>& levels) {
  for (const Verdict verdict : {Verdict::different, Verdict::unknown}) {
    if (std::ranges::any_of(levels,
                            [=](const Level& each) { return each.replay.verdict == verdict; })) {
      return verdict;
    }
  }
  return Verdict::same;
}

}  // namespace

Sweep run_sweep(const other_code::Code& code, unsigned sm, const std::vector<std::string>& options,
                const std::vector<std::string>& replay_words) {
  const ScratchFolder folder;
  Sweep sweep{.notes = code.notes};
  for (const char* option : {"-O0", "-O1", "-O2", "-O3"}) {
    Level& level = sweep.levels.emplace_back(Level{option});
    try {
      std::vector<std::string> all_options = options;
      all_options.emplace_back(option);
      const other_code::Code compiled = other_code::recompiled(code, sm, all_options);
      add_new_notes(compiled.notes, sweep);
      level.code = read_cubin(compiled.cubin)->kernel(compiled.kernel).value().hash;
      const std::string path = fmt::format("{}/level{}.cubin", folder.path(), option);
      File(path, O_WRONLY | O_CREAT | O_EXCL).write_at(0, compiled.cubin);
      level.replay = replay_in_child(replay_words, path, compiled.kernel);
      add_new_notes(level.replay.notes, sweep);
      if (level.replay.has_run) sweep.changes = level.replay.changes;
    } catch (const Error& failure) {
      level.replay.reason = failure.what();
    }
  }
  if (std::ranges::none_of(sweep.levels, [](const Level& each) { return each.replay.has_run; })) {
    throw Error(sweep.levels.back().replay.reason);
  }
  compare_levels(sweep);
  sweep.verdict = verdict_of_all(sweep.levels);
  return sweep;
}

}  // namespace cudatap::sweep
