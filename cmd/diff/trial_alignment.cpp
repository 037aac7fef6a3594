#include "cmd/diff/trial_alignment.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "cmd/diff/alignment.h"
#include "cmd/diff/mix.h"
#include "cmd/diff/tunings.h"
#include "cmd/run_file/baseline.h"
#include "cmd/run_file/both.h"

namespace cudatap::diff {
namespace {

// Fewer are two launches that changed places.
constexpr size_t kFewestShuffled = 4;

// The tunings of one lane.
struct TunedLane {
  const Side& side;
  Lane& lane;
  std::vector<Tuning> tunings;
  std::vector<bool> taken;

  TunedLane(const Side& of, Lane& launches, Scope scope)
      : side(of),
        lane(launches),
        tunings(scope == Scope::lane ? find_tunings(of, launches)
                                     : find_tunings_with_marker(of, launches)),
        taken(launches.size()) {}

  uint64_t shape(size_t at) const { return shape_key(side, lane[at]); }
  const std::string& name(size_t at) const { return side.kernel_name_of(lane[at]); }

  // Returns the launches. In another order, what prepares the trials moves with them.
  Lane take(const Tuning& tuning, bool with_all_between) {
    Lane launches;
    const auto add = [&](size_t at) {
      taken[at] = true;
      launches.push_back(lane[at]);
    };
    for (size_t at = tuning.begin; with_all_between && at < tuning.end; ++at) add(at);
    if (!with_all_between) std::ranges::for_each(tuning.trials, add);
    return launches;
  }

  void drop_taken() {
    size_t kept = 0;
    for (size_t at = 0; at < lane.size(); ++at) {
      if (!taken[at]) lane[kept++] = lane[at];
    }
    lane.resize(kept);
  }
};

// The shapes of a tuning's trials.
struct Repertoire {
  std::vector<uint64_t> by_first_use;
  std::unordered_map<uint64_t, uint64_t> counts;
  std::unordered_set<std::string_view> kernels;

  Repertoire(const TunedLane& tuned, const Tuning& tuning) {
    for (const size_t at : tuning.trials) {
      if (counts[tuned.shape(at)]++ > 0) continue;
      by_first_use.push_back(tuned.shape(at));
      kernels.insert(tuned.name(at));
    }
  }

  bool is_like(const Repertoire& other) const {
    const auto common = std::ranges::count_if(
        kernels, [&](std::string_view name) { return other.kernels.contains(name); });
    return 2 * static_cast<size_t>(common) > std::min(kernels.size(), other.kernels.size());
  }

  std::vector<uint64_t> shared_with(const Repertoire& other) const {
    std::vector<uint64_t> shapes = by_first_use;
    std::erase_if(shapes, [&](uint64_t shape) { return !other.counts.contains(shape); });
    return shapes;
  }
};

std::vector<Token> tuning_tokens(const TunedLane& tuned) {
  std::vector<Token> tokens;
  for (const Tuning& tuning : tuned.tunings) {
    Token& token = tokens.emplace_back(Token{.kernel = tuning.has_marker ? 1U : 0U});
    for (const uint64_t shape : Repertoire(tuned, tuning).by_first_use) {
      token.exact += shape;
      token.sketch ^= (shape & 0xff) << 8 * (shape >> 61);
    }
  }
  return tokens;
}

// With no marker, nothing tells the last candidate's trials from its use, if it wins. So it keeps
// as many launches for that as follow the trials in the other run.
void leave_winner(const TunedLane& tuned, Tuning& tuning, const TunedLane& other,
                  const Tuning& of_other) {
  const auto uses_after = [](const TunedLane& in, const Tuning& trials) {
    const Repertoire repertoire(in, trials);
    size_t at = trials.end;
    while (at < in.lane.size() && repertoire.counts.contains(in.shape(at))) ++at;
    return at - trials.end;
  };
  if (tuning.has_marker || uses_after(tuned, tuning) > 0) return;
  const size_t uses = std::min(uses_after(other, of_other), tuning.trials.size() / 2);
  tuning.trials.resize(tuning.trials.size() - uses);
  tuning.end -= uses;
}

// Moves all but the first of each content from `launches` to `spare`.
void keep_distinct(const Side& side, Lane& launches, Lane& spare) {
  std::unordered_set<uint64_t> seen;
  std::erase_if(launches, [&](uint32_t i) {
    if (seen.insert(mix(side.content_key(i), side.launch(i).kernel)).second) return false;
    spare.push_back(i);
    return true;
  });
}

// Within one run, equal for launches of one variant on the same places in the same allocations.
uint64_t use_key(const Side& side, uint32_t launch) {
  uint64_t key = variant_key(side, launch);
  const run_file::Bank bank = side.launch(launch).params();
  for (const run_file::Pointer& pointer : bank.pointers) {
    if (!pointer.unread) key = mix(mix(key, pointer.allocation), bank.word_at(pointer.at));
  }
  return key;
}

class TrialAligner {
 public:
  TrialAligner(TunedLane& a, TunedLane& b, Scope scope, std::vector<Step>& steps)
      : a_(a),
        b_(b),
        steps_(steps),
        only_known_(scope == Scope::process && a.side.options().learner == nullptr) {}

  void run() {
    auto in_a = a_.tunings.begin();
    auto in_b = b_.tunings.begin();
    for (const Move move : align(tuning_tokens(a_), tuning_tokens(b_), {})) {
      if (move == Move::pair && Repertoire(a_, *in_a).is_like(Repertoire(b_, *in_b))) {
        add_both(*in_a++, *in_b++);
        continue;
      }
      if (move != Move::only_b) add_alone(a_, *in_a++, b_);
      if (move != Move::only_a) add_alone(b_, *in_b++, a_);
    }
  }

 private:
  using Key = uint64_t (*)(const Side&, uint32_t);
  struct Unpaired {
    Lane& distinct;
    Lane& repeats;
  };

  // Null unless a baseline has seen trials with one of these kernels as their marker vary.
  const run_file::VaryingTrials* learned(const Repertoire& repertoire) const {
    for (const Side* side : {&a_.side, &b_.side}) {
      const run_file::Baseline* baseline = side->baseline_in_force();
      if (baseline == nullptr) continue;
      const auto& all = baseline->trials;
      const auto found = std::ranges::find_if(all, [&](const run_file::VaryingTrials& trials) {
        return repertoire.kernels.contains(trials.kernel);
      });
      if (found != all.end()) return &*found;
    }
    return nullptr;
  }

  void set_aside(const TunedLane& tuned, const Tuning& tuning, const Lane& launches, Role role) {
    const Id marker = tuned.side.launch(tuned.lane[tuning.marker]).kernel;
    for (const uint32_t i : launches) {
      const bool is_marker = role != Role::ordinary && tuned.side.launch(i).kernel == marker;
      steps_.push_back(&tuned == &a_ ? Step{i, kNoId, role, is_marker}
                                     : Step{kNoId, i, role, is_marker});
    }
  }

  // The other run may have found the tuner's choice in a cache. If it has the marker all the same,
  // this is more likely a part of the program that looks like a tuning.
  void add_alone(TunedLane& tuned, const Tuning& tuning, const TunedLane& other) {
    std::optional<std::unordered_set<uint64_t>>& shapes = shapes_[&other == &a_ ? 0 : 1];
    if (!shapes) {
      shapes.emplace();
      for (size_t at = 0; at < other.lane.size(); ++at) shapes->insert(other.shape(at));
    }
    if (!tuning.has_marker || shapes->contains(tuned.shape(tuning.marker))) return;
    const bool is_known = learned(Repertoire(tuned, tuning)) != nullptr;
    if (only_known_ && !is_known) return;
    set_aside(tuned, tuning, tuned.take(tuning, false),
              is_known ? Role::varying_trial : Role::spare_trial);
  }

  void add_both(Tuning& x, Tuning& y) {
    const Repertoire of_a(a_, x);
    const Repertoire of_b(b_, y);
    const std::vector<uint64_t> order_a = of_a.shared_with(of_b);
    const std::vector<uint64_t> order_b = of_b.shared_with(of_a);
    size_t uneven = 0;
    size_t moved = 0;
    for (size_t k = 0; k < order_a.size(); ++k) {
      uneven += of_a.counts.at(order_a[k]) != of_b.counts.at(order_a[k]) ? 1 : 0;
      moved += order_a[k] != order_b[k] ? 1 : 0;
    }
    const run_file::VaryingTrials* known = learned(of_a);
    const bool unordered =
        (moved >= kFewestShuffled && x.has_marker) || (known != nullptr && known->unordered);
    // One surplus is shown best as the launches that it is.
    const size_t fewest_uneven = a_.side.options().learner != nullptr ? 1 : 2;
    if (known == nullptr && (only_known_ || (!unordered && uneven < fewest_uneven))) return;

    leave_winner(a_, x, b_, y);
    leave_winner(b_, y, a_, x);
    Lane in_a = a_.take(x, unordered);
    Lane in_b = b_.take(y, unordered);
    const Role unknown = unordered ? Role::unordered_trial : Role::spare_trial;
    const Role role = known != nullptr ? Role::varying_trial : unknown;
    const std::array<Lane, 2> all = {in_a, in_b};
    Lane spare_a;
    Lane spare_b;
    keep_distinct(a_.side, in_a, spare_a);
    keep_distinct(b_.side, in_b, spare_b);
    if (!unordered) {
      const size_t first_pair = steps_.size();
      pair_alike(in_a, in_b);
      pair_with_repeats(first_pair, {in_a, spare_a}, {in_b, spare_b});
    }
    set_aside(a_, x, take_strangers(a_.side, in_a, b_.side, all[1]), Role::ordinary);
    set_aside(b_, y, take_strangers(b_.side, in_b, a_.side, all[0]), Role::ordinary);
    for (const Lane* launches : {&in_a, &spare_a}) set_aside(a_, x, *launches, role);
    for (const Lane* launches : {&in_b, &spare_b}) set_aside(b_, y, *launches, role);
  }

  // Leaves those that have no partner.
  void pair_alike(Lane& in_a, Lane& in_b) {
    static constexpr Key kKeys[] = {
        [](const Side& side, uint32_t i) { return mix(side.content_key(i), variant_key(side, i)); },
        variant_key, [](const Side& side, uint32_t i) { return side.content_key(i); }, shape_key,
        [](const Side& side, uint32_t i) { return side.kernel_key(side.launch(i)); }};
    for (const Key key : kKeys) {
      pair_by([&](uint32_t i) { return key(a_.side, i); }, in_a,
              [&](uint32_t i) { return key(b_.side, i); }, in_b);
    }
  }

  // A trial that was paired may come again with other numbers, where the other run only repeats it.
  void pair_with_repeats(size_t first_pair, Unpaired a, Unpaired b) {
    std::unordered_map<uint64_t, uint64_t> counterparts;
    for (const Step step : std::span(steps_).subspan(first_pair)) {
      counterparts.emplace(use_key(a_.side, step.a), use_key(b_.side, step.b));
    }
    const auto key_in_a = [&](uint32_t i) {
      const auto known = counterparts.find(use_key(a_.side, i));
      return known != counterparts.end() ? known->second : 0;
    };
    const auto key_in_b = [this](uint32_t i) { return use_key(b_.side, i); };
    pair_by(key_in_a, a.distinct, key_in_b, b.repeats);
    pair_by(key_in_a, a.repeats, key_in_b, b.distinct);
  }

  void pair_by(const auto& key_in_a, Lane& in_a, const auto& key_in_b, Lane& in_b) {
    std::unordered_map<uint64_t, std::vector<uint32_t*>> waiting;
    for (size_t k = in_b.size(); k-- > 0;) waiting[key_in_b(in_b[k])].push_back(&in_b[k]);
    std::erase_if(in_a, [&](uint32_t i) {
      const auto alike = waiting.find(key_in_a(i));
      if (alike == waiting.end() || alike->second.empty()) return false;
      steps_.push_back({i, std::exchange(*alike->second.back(), kNoId), Role::trial});
      alike->second.pop_back();
      return true;
    });
    std::erase(in_b, kNoId);
  }

  // A launch in a shape that the other run never tried is an ordinary difference.
  static Lane take_strangers(const Side& side, Lane& launches, const Side& other,
                             const Lane& of_other) {
    std::unordered_set<uint64_t> tried;
    for (const uint32_t i : of_other) tried.insert(shape_key(other, i));
    Lane strangers;
    std::erase_if(launches, [&](uint32_t i) {
      if (tried.contains(shape_key(side, i))) return false;
      strangers.push_back(i);
      return true;
    });
    return strangers;
  }

  TunedLane& a_;
  TunedLane& b_;
  std::vector<Step>& steps_;
  bool only_known_;
  // Of each whole lane, once needed.
  std::array<std::optional<std::unordered_set<uint64_t>>, 2> shapes_;
};

}  // namespace

void take_out_trials(const Side& side_a, const Side& side_b, Lane& a, Lane& b, Scope scope,
                     std::vector<Step>& steps) {
  // Where a recording stopped, fewer trials say nothing.
  if (side_a.cut_short() || side_b.cut_short()) return;
  auto [tuned_a, tuned_b] = run_file::both(
      a.size(), [&] { return TunedLane(side_a, a, scope); },
      [&] { return TunedLane(side_b, b, scope); });
  if (tuned_a.tunings.empty() && tuned_b.tunings.empty()) return;
  TrialAligner(tuned_a, tuned_b, scope, steps).run();
  tuned_a.drop_taken();
  tuned_b.drop_taken();
}

}  // namespace cudatap::diff
