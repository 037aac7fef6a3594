#include "cmd/bisect/probed_replays.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "cmd/launch/brood.h"
#include "cmd/sass/text.h"
#include "cmd/traces/access.h"
#include "common/base/error.h"

namespace cudatap::bisect {
namespace {

using divergence::kWarpSize;

// A probed replay exits with 1 where its results differ, as the bad build's do.
constexpr int kProbedTrouble = 2;
// No instruction stores more bytes.
constexpr uint64_t kWidestStore = 32;

std::string is_at(std::string_view name, const run::Dimensions& at, const run::Dimensions& size) {
  std::string condition = fmt::format("{}.x == {}", name, at[0]);
  if (size[1] > 1) condition += fmt::format(" && {}.y == {}", name, at[1]);
  if (size[2] > 1) condition += fmt::format(" && {}.z == {}", name, at[2]);
  return condition;
}

// Those of `stems` that the code has.
std::string stems_in(const traces::Code& code, std::string_view stems) {
  std::string found;
  while (!stems.empty()) {
    const std::string_view stem = sass::take_until(stems, ",");
    if (std::ranges::any_of(code.sites(), [stem](const traces::Site& site) {
          return site.instruction.stem == stem;
        })) {
      found.append(found.empty() ? "" : ",").append(stem);
    }
  }
  return found;
}

std::unique_ptr<traces::Code> code_of(Bytes cubin, const ChosenKernel& kernel) {
  const std::string& name = kernel.typed().run().kernels[kernel.kernel()].name;
  return std::make_unique<traces::Code>(decoding::decode_kernel(cubin, name));
}

}  // namespace

ProbedReplays::ProbedReplays(const Replays& replays, Children& children, uint64_t most_records)
    : replays_(replays), children_(children), most_records_(most_records) {
  const ChosenKernel& bad = *replays.kernels[kBad];
  auto decoded = std::async(code_of, bad.cubin(), std::cref(bad));
  codes_[kGood] = code_of(replays.kernels[kGood]->cubin(), *replays.kernels[kGood]);
  codes_[kBad] = decoded.get();
}

divergence::Shape ProbedReplays::shape(Side side) const {
  const run_file::Launch& launch = *replays_.kernels[side]->launch();
  return {launch.grid, launch.block};
}

Both<traces::Log> ProbedReplays::ask(const Both<std::optional<Question>>& questions,
                                     std::string_view subject) {
  ++asked_;
  std::vector<Child> probes;
  Both<std::string> paths;
  for (const Side side : kSides) {
    if (!questions[side]) continue;
    paths[side] =
        children_.fresh_path(fmt::format("{}-{}-{}.jsonl", kSideNames[side], subject, asked_));
    Child& probe = probes.emplace_back(
        Child{questions[side]->purpose,
              {"probe", "--at", questions[side]->at, "--if", questions[side]->condition, "--first",
               std::to_string(most_records_), "-o", paths[side], "--", own_program()}});
    probe.words.insert(probe.words.end(), replays_.commands[side].begin(),
                       replays_.commands[side].end());
  }
  const std::vector<ChildResult> results = children_.run_together(probes, kProbedTrouble);
  Both<traces::Log> logs;
  auto result = results.begin();
  for (const Side side : kSides) {
    if (!questions[side]) continue;
    try {
      if (result->exit_code >= kProbedTrouble) throw Error(result->last_words);
      logs[side] = traces::read_log(paths[side], code(side));
    } catch (const Error& error) {
      throw Error(fmt::format("probing the {} build failed: {}", kSideNames[side], error.what()));
    }
    ++result;
  }
  return logs;
}

Both<traces::Log> ProbedReplays::writes(const Both<divergence::Spot>& spots) {
  Both<std::optional<Question>> questions;
  for (const Side side : kSides) {
    const divergence::Spot& spot = spots[side];
    const std::string stems =
        stems_in(code(side), spot.block ? traces::kSharedWrites : traces::kGlobalWrites);
    if (stems.empty()) continue;
    // A store is aligned to its size. A generic address of shared memory ends with the offset.
    const char* type = spot.block ? "unsigned" : "size_t";
    std::string condition = fmt::format("({})$address / {} == {:#x} / {}", type, kWidestStore,
                                        spot.address, kWidestStore);
    if (spot.block) {
      condition += " && " + is_at("blockIdx", *spot.block, shape(side).grid);
    }
    questions[side] = {fmt::format("find who writes {:#x}{} in the {} build", spot.address,
                                   spot.block ? " of shared memory" : "", kSideNames[side]),
                       "op:" + stems, std::move(condition)};
  }
  return ask(questions, "writes");
}

// A walk that has left its first thread mostly goes on within a warp, and each replay takes a
// second.
ProbedReplays::Question ProbedReplays::question_about(Side side,
                                                      const traces::Thread& thread) const {
  size_t longest = 0;
  for (const auto& [known, trace] : traces_[side]) longest = std::max(longest, trace.steps.size());
  const bool takes_warp = longest > 0 && 2 * longest * kWarpSize <= most_records_;
  const uint32_t warp = divergence::rank_in_block(thread.thread, shape(side).block) / kWarpSize;
  const auto& [x, y, z] = thread.thread;
  return {fmt::format("trace {}block {},{},{} thread {},{},{} in the {} build",
                      takes_warp ? "the warp of " : "", thread.block[0], thread.block[1],
                      thread.block[2], x, y, z, kSideNames[side]),
          "all",
          is_at("blockIdx", thread.block, shape(side).grid) + " && " +
              (takes_warp ? fmt::format("$warp == {}", warp)
                          : is_at("threadIdx", thread.thread, shape(side).block))};
}

Both<const traces::Trace*> ProbedReplays::trace(const Both<traces::Thread>& threads) {
  Both<std::optional<Question>> questions;
  for (const Side side : kSides) {
    if (!traces_[side].contains(threads[side]))
      questions[side] = question_about(side, threads[side]);
  }
  Both<traces::Log> logs;
  if (questions[kGood] || questions[kBad]) logs = ask(questions, "trace");
  Both<const traces::Trace*> found{};
  for (const Side side : kSides) {
    for (auto& [thread, trace] : logs[side].threads) traces::add_skipped_steps(trace, code(side));
    traces_[side].merge(logs[side].threads);
    const auto trace = traces_[side].find(threads[side]);
    if (trace == traces_[side].end()) {
      throw Error(fmt::format("the {} build has no such thread", kSideNames[side]));
    }
    found[side] = &trace->second;
    has_cut_ |= trace->second.is_cut;
  }
  return found;
}

}  // namespace cudatap::bisect
