#include "cmd/diff/excuses.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cmd/diff/choices.h"
#include "cmd/diff/ignore_filter.h"
#include "cmd/diff/learned.h"
#include "cmd/diff/learner.h"
#include "cmd/diff/trial_tally.h"
#include "cmd/types/descriptor.h"
#include "cmd/wording/counts.h"

namespace cudatap::diff {
namespace {

constexpr size_t kConstantVerdictsRemembered = 64;

bool have_pool_of_xla(const Side& a, const Side& b) {
  return !a.options().strict && PoolMoves::uses_xla(a.run()) && PoolMoves::uses_xla(b.run());
}

}  // namespace

class Excuses::Judge {
 public:
  Judge(const Side& a, const Side& b, const Options& options, const std::vector<Step>& steps)
      : a_(a), b_(b), options_(options), orders_(a, b, steps), filter_a_(a), filter_b_(b) {
    bool choices_vary = options.learner != nullptr;
    bool blocks_move = choices_vary || have_xla_;
    for (const Which which : {Which::a, Which::b}) {
      const Side& side = orders_.side(which);
      const run_file::Baseline* baseline = side.baseline_in_force();
      if (baseline == nullptr) continue;
      learned_.emplace_back(side, which);
      choices_vary = choices_vary || baseline->choices_vary;
      blocks_move = blocks_move || !baseline->pools.empty();
    }
    if (choices_vary) choices_.emplace(orders_);
    if (blocks_move) moves_.emplace(orders_);
    if (options.learner != nullptr) options.learner->begin_comparison(orders_, *choices_);
  }

  void apply(Step step, Findings& findings) {
    const bool is_choice = choices_ && choices_->differ_in(step);
    if (options_.learner != nullptr) return learn(step, is_choice, findings.mismatches);
    trials_.add(step);
    if (const std::optional<Reason> reason = excuse_for_launch(step, findings, is_choice)) {
      ++findings.ignored[*reason];
      findings.mismatches.clear();
    } else if (step.is_set_aside()) {
      trials_.note_spare(step);
      findings.mismatches.clear();
    } else if (step.is_pair()) {
      ++compared_;
      findings.has_excused_code =
          (is_choice || has_rule(Topic::code, step)) && has_other_code(step);
      if (findings.mismatches.count() > 0) excuse_values(step, is_choice, findings);
    }
  }

  void finish(Comparison& result) {
    if (options_.learner != nullptr) return options_.learner->end_comparison(*moves_);
    excuse_code(result);
    const bool has_ending = !result.differences.empty() && result.differences.back().kernel.empty();
    if (std::optional<Difference> trials = trials_.difference(a_, b_)) {
      result.differences.insert(result.differences.end() - (has_ending ? 1 : 0),
                                std::move(*trials));
    }
    if (has_ending && has_rule(Topic::exit)) {
      result.differences.pop_back();
      ++result.totals.ignored[Reason::ignore_file];
    }
    const Ignored& ignored = result.totals.ignored;
    if (compared_ == 0 && ignored[Reason::ignored_launch] + ignored[Reason::varying_launch] > 0) {
      result.unseen.emplace_back(ignored[Reason::ignored_launch] > 0
                                     ? "the ignore file leaves no launch to compare"
                                     : "the baseline leaves no launch to compare");
    }
    note_idle_rules(result);
  }

 private:
  // A paired launch that differs, with what has been learned of it.
  struct Case {
    Step step;
    // For each baseline among the two runs.
    std::array<std::vector<const Places*>, 2> places;
    // The excuse of a difference that changes what the kernel computes. It extends to the results.
    std::optional<Reason> for_results;
  };

  struct ConstantVerdict {
    // Keeps the address in the key from being reused.
    Mismatches found;
    Mismatches left;
    Ignored ignored;
    std::optional<Reason> for_results;
  };

  void learn(Step step, bool is_choice, Mismatches& mismatches) {
    mismatches.remove_if([&](const Mismatch& mismatch) {
      const std::optional<Id> pool = moves_->pool_of(Which::a, step, mismatch);
      if (pool) options_.learner->observe_move(*pool);
      return pool.has_value();
    });
    options_.learner->observe(a_, b_, step, mismatches, is_choice);
    // Buffers stay different, so that all that follows from them is seen and learned. A later run
    // may agree here by chance, and first differ there.
    mismatches.set_constants({});
    mismatches.remove_if([](const Mismatch& mismatch) {
      return mismatch.subject > Aspect::kernel && mismatch.subject < Aspect::input;
    });
  }

  bool has_rule(Topic topic) const {
    const std::span<const IgnoreRule> rules = rules_in_force(options_);
    return std::ranges::find(rules, topic, &IgnoreRule::topic) != rules.end();
  }

  // For each of the step's launches.
  bool has_rule(Topic topic, Step step) const {
    return (step.a == kNoId || filter_a_.has(topic, a_.launch(step.a).kernel)) &&
           (step.b == kNoId || filter_b_.has(topic, b_.launch(step.b).kernel));
  }

  bool comes_and_goes(Step step) {
    return std::ranges::any_of(
        learned_, [&](Learned& learned) { return learned.comes_and_goes(step, orders_); });
  }

  std::optional<Reason> excuse_for_launch(Step step, const Findings& findings, bool is_choice) {
    if (step.role == Role::varying_trial) return Reason::varying_launch;
    if (has_rule(Topic::kernel, step)) return Reason::ignored_launch;
    if (step.is_set_aside()) {
      // A choice that directly follows the trials may have been counted among them.
      if (choices_) return Reason::varying_launch;
      const bool is_named = has_rule(Topic::trials, step) || has_rule(Topic::launch, step);
      return is_named ? std::optional(Reason::ignored_launch) : std::nullopt;
    }
    // Two kernels in one place are a missing launch and an extra one.
    if (step.is_pair() && !findings.mismatches.has(Aspect::kernel)) return std::nullopt;
    if (has_rule(Topic::launch, step)) return Reason::ignored_launch;
    const bool varies = step.is_pair()
                            ? comes_and_goes({step.a, kNoId}) && comes_and_goes({kNoId, step.b})
                            : comes_and_goes(step);
    return varies || is_choice ? std::optional(Reason::varying_launch) : std::nullopt;
  }

  bool is_moved_block(Which baseline, Step step, const Mismatch& mismatch) const {
    const std::optional<Id> pool =
        moves_ ? moves_->pool_of(baseline, step, mismatch) : std::nullopt;
    return pool && std::ranges::binary_search(orders_.side(baseline).run().baseline->pools, *pool);
  }

  std::optional<Reason> excuse_for(const Mismatch& mismatch, Case& pair) const {
    const Step step = pair.step;
    const Finding in_a(a_, b_, Which::a, step, mismatch);
    const Finding in_b(a_, b_, Which::b, step, mismatch);
    const bool is_buffer = mismatch.subject >= Aspect::input;
    for (size_t k = 0; k < learned_.size(); ++k) {
      const Cover cover = cover_of(learned_[k].which() == Which::a ? in_a : in_b, pair.places[k]);
      if (cover == Cover::any_value) return Reason::varies;
      if (cover == Cover::small_change || is_moved_block(learned_[k].which(), step, mismatch)) {
        return pair.for_results = Reason::varies;
      }
    }
    if (have_xla_ && moves_->is_evident(step, mismatch))
      return pair.for_results = Reason::pool_block;
    if (filter_a_.names(a_.launch(step.a).kernel, in_a) ||
        filter_b_.names(b_.launch(step.b).kernel, in_b)) {
      if (!is_buffer) pair.for_results = Reason::ignore_file;
      return Reason::ignore_file;
    }
    return std::nullopt;
  }

  // Many launches share their constants and what was learned of them, so the verdict is kept.
  void excuse_constants(Case& pair, Findings& findings) {
    const Mismatches found = findings.mismatches.constants();
    if (found.count() == 0) return;
    uint64_t key = mix(a_.launch(pair.step.a).kernel, b_.launch(pair.step.b).kernel);
    for (const auto& lists : pair.places) {
      for (const Places* places : lists) {
        if (has_constants(*places)) key = mix(key, reinterpret_cast<uintptr_t>(places));
      }
    }
    if (constants_.size() > kConstantVerdictsRemembered) constants_.clear();
    const auto [entry, is_new] = constants_.try_emplace({found.own().data(), key});
    ConstantVerdict& verdict = entry->second;
    if (is_new) {
      verdict.found = verdict.left = found;
      verdict.left.remove_if([&](const Mismatch& mismatch) {
        return counted(excuse_for(mismatch, pair), verdict.ignored);
      });
      verdict.for_results = pair.for_results;
    }
    findings.mismatches.set_constants(verdict.left);
    findings.ignored += verdict.ignored;
    pair.for_results = verdict.for_results;
  }

  static bool has_constants(const Places& places) {
    return std::ranges::binary_search(places, Aspect::constant, {}, &Place::what);
  }

  static bool counted(std::optional<Reason> reason, Ignored& ignored) {
    if (reason) ++ignored[*reason];
    return reason.has_value();
  }

  // Candidates that were compiled apart get the same arguments, but for buffers and tiles of their
  // own. Those with the same code differ in their arguments.
  bool goes_with_choice(Step step, const Mismatch& mismatch) const {
    if (mismatch.subject != Aspect::argument) return mismatch.subject != Aspect::input;
    if (!has_other_code(step) || mismatch.cause == Cause::shape) return true;
    const Finding finding(a_, b_, Which::a, step, mismatch);
    const auto piece = [&](Bytes all) { return all.subspan(finding.piece.at, finding.piece.size); };
    return finding.are_pointers || types::differ_in_tiles_alone(a_.run(), piece(finding.own),
                                                                b_.run(), piece(finding.other));
  }

  bool has_other_code(Step step) const { return a_.code_of(step.a) != b_.code_of(step.b); }

  void excuse_values(Step step, bool is_choice, Findings& findings) {
    Case& pair = case_;
    pair.step = step;
    pair.for_results.reset();
    for (size_t k = 0; k < learned_.size(); ++k) {
      pair.places[k].clear();
      learned_[k].add_places_of(launch_in(learned_[k].which(), step), pair.places[k]);
    }
    excuse_constants(pair, findings);
    Mismatches& mismatches = findings.mismatches;
    mismatches.remove_if([&](const Mismatch& mismatch) {
      const bool is_chosen = is_choice && goes_with_choice(step, mismatch);
      return counted(is_chosen ? Reason::varies : excuse_for(mismatch, pair), findings.ignored);
    });
    if (has_rule(Topic::code, step) && has_other_code(step)) pair.for_results = Reason::ignore_file;
    // Else the results would pass for nondeterminism.
    if (pair.for_results && !mismatches.has(Aspect::constant) &&
        std::ranges::all_of(mismatches.own(), [](const Mismatch& mismatch) {
          return mismatch.subject >= Aspect::input;
        })) {
      mismatches.remove_if([&](const Mismatch& mismatch) {
        return mismatch.subject == Aspect::output && counted(pair.for_results, findings.ignored);
      });
    }
  }

  void excuse_code(Comparison& result) const {
    std::set<std::string_view> named;
    for (const run::Kernel& kernel : a_.run().kernels) {
      if (filter_a_.has(Topic::code, kernel.id) || filter_a_.has(Topic::kernel, kernel.id)) {
        named.insert(a_.typed().kernel_name(kernel.id));
      }
    }
    std::set<std::string_view> varying;
    for (const Learned& learned : learned_) {
      const Side& side = orders_.side(learned.which());
      for (const run_file::Variation& variation : side.run().baseline->variations) {
        if (variation.kernel && includes(variation.places, {Aspect::code})) {
          varying.insert(side.typed().kernel_name(*variation.kernel));
        }
      }
    }
    std::erase_if(result.code_changes, [&](const CodeChange& change) {
      const bool varies = varying.contains(change.kernel) ||
                          (choices_ && choices_->are_rivals(change.kernel, change.a, change.b));
      if (!varies && !named.contains(change.kernel)) return false;
      return counted(varies ? Reason::varies : Reason::ignore_file, result.totals.ignored);
    });
  }

  void note_idle_rules(Comparison& result) const {
    if (options_.rules == nullptr) return;
    const std::vector<IgnoreRule>& rules = options_.rules->all();
    if (options_.strict && !rules.empty()) {
      result.notes.push_back("--strict leaves out the ignore file's " +
                             count_of(rules.size(), "rule"));
      return;
    }
    for (size_t i = 0; i < rules.size(); ++i) {
      if (filter_a_.has_use_for(i) || filter_b_.has_use_for(i)) continue;
      result.notes.push_back(
          fmt::format("{}: '{}' matches nothing in these runs", rules[i].source, rules[i].text));
    }
  }

  const Side& a_;
  const Side& b_;
  const Options& options_;
  const bool have_xla_ = have_pool_of_xla(a_, b_);
  StepOrders orders_;
  IgnoreFilter filter_a_;
  IgnoreFilter filter_b_;
  std::vector<Learned> learned_;
  // Set where an autotuner may choose as it likes.
  std::optional<Choices> choices_;
  // Set where a pool may move its blocks.
  std::optional<PoolMoves> moves_;
  TrialTally trials_;
  Case case_;
  std::map<std::pair<const Mismatch*, uint64_t>, ConstantVerdict> constants_;
  uint64_t compared_ = 0;
};

Excuses::Excuses(const Side& a, const Side& b, const Options& options)
    : a_(a), b_(b), options_(options) {}

Excuses::~Excuses() = default;

void Excuses::prepare(const std::vector<Step>& steps) {
  const bool has_rules = options_.rules != nullptr && !options_.rules->all().empty();
  if (has_rules || options_.learner != nullptr || a_.run().baseline || b_.run().baseline ||
      have_pool_of_xla(a_, b_) || std::ranges::any_of(steps, &Step::is_set_aside)) {
    judge_ = std::make_unique<Judge>(a_, b_, options_, steps);
  }
}

void Excuses::apply(Step step, Findings& findings) {
  if (judge_) judge_->apply(step, findings);
}

void Excuses::finish(Comparison& result) {
  if (judge_) judge_->finish(result);
}

}  // namespace cudatap::diff
