#include "cmd/bisect/replays.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::bisect {
namespace {

constexpr int kReplayTrouble = 2;

std::string with_commas(const run::Dimensions& size) {
  return fmt::format("{},{},{}", size[0], size[1], size[2]);
}

std::map<std::string, double> cluster_of(const run_file::Run& run, const run_file::Launch& launch) {
  const std::vector<run::Attribute>& attributes = run.details[launch.details].attributes;
  const auto found = std::ranges::find(attributes, "cluster_dimension", &run::Attribute::name);
  return found != attributes.end() ? found->fields : std::map<std::string, double>();
}

}  // namespace

Replays::Replays(const Recording& captured, const Recording& bad, const Suspect& suspect) {
  for (const Side side : kSides) {
    kernels[side] = std::make_unique<ChosenKernel>(
        KernelChoice{(side == kGood ? captured : bad).run.path, suspect.launch[side]});
    commands[side] = {"replay", captured.run.path, "--launch",
                      std::to_string(suspect.launch[kGood])};
  }
  const run_file::Launch& recorded = *kernels[kGood]->launch();
  const run_file::Launch& wanted = *kernels[kBad]->launch();
  const auto add = [this](const char* option, std::string value) {
    commands[kBad].emplace_back(option);
    commands[kBad].push_back(std::move(value));
  };
  // It says why a run has none.
  kernels[kBad]->cubin();
  add("--code", kernels[kBad]->cubin_place());
  const std::string& name = bad.run.kernels[wanted.kernel].name;
  if (name != captured.run.kernels[recorded.kernel].name) add("--kernel", name);
  has_other_code =
      bad.run.kernels[wanted.kernel].code != captured.run.kernels[recorded.kernel].code;
  const auto reshape = [&](const char* option, const std::string& good, const std::string& other) {
    if (good == other) return;
    add(option, other);
    other_shape.push_back(fmt::format("{} {} in good and {} in bad", option + 2, good, other));
  };
  reshape("--grid", with_commas(recorded.grid), with_commas(wanted.grid));
  reshape("--block", with_commas(recorded.block), with_commas(wanted.block));
  reshape("--shared", std::to_string(recorded.shared), std::to_string(wanted.shared));
  if (cluster_of(captured.run, recorded) != cluster_of(bad.run, wanted)) {
    throw Error("the builds launch it with clusters of other sizes, which a replay cannot change");
  }
}

Both<ReplayAnswer> Replays::compare(Children& children) const {
  Both<Child> replays;
  for (const Side side : kSides) {
    replays[side] = {fmt::format("replay the launch with the {} build's code", kSideNames[side]),
                     commands[side],
                     children.fresh_path(fmt::format("{}-replay.json", kSideNames[side]))};
    replays[side].words.insert(replays[side].words.end(),
                               {"--repeat", std::to_string(kReplays), "--json"});
  }
  const std::vector<ChildResult> results = children.run_together(replays, kReplayTrouble);
  Both<ReplayAnswer> answers;
  for (const Side side : kSides) {
    std::string reason = results[side].last_words;
    try {
      if (const std::string text = read_file(replays[side].output); !text.empty()) {
        answers[side] = read_replay_answer(text);
      }
    } catch (const Error& error) {
      reason = fmt::format("{}: {}", replays[side].output, error.what());
    }
    if (answers[side].verdict != diff::Verdict::unknown) continue;
    throw Error(fmt::format("the launch cannot be replayed with the {} build's code: {}",
                            kSideNames[side],
                            answers[side].reason.empty() ? reason : answers[side].reason));
  }
  return answers;
}

}  // namespace cudatap::bisect
