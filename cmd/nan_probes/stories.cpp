#include "cmd/nan_probes/stories.h"

#include <algorithm>
#include <utility>

#include "cmd/wording/counts.h"

namespace cudatap::nan_probes {
namespace {

using run::NanLink;
using run::NanRole;

// Nothing tells that a launch has ended, so one is closed when this many others have logged since.
constexpr size_t kMostOpenLaunches = 512;
constexpr size_t kMostThreadsOfSite = 4;
constexpr size_t kMostExitsTraced = 8;
constexpr size_t kMostOrigins = 3;
constexpr size_t kMostTracesKept = 4096;
// A kernel may pass on NaNs from several sources.
constexpr size_t kMostInputsOfKernel = 4;
constexpr size_t kMostStoriesOfKind = 256;

// The lowest is the likeliest origin.
auto rank_of(const Sighting& origin, const Sighting& exit) {
  const bool is_literal = origin.role == NanRole::literal;
  if (origin.watch->is_vague || origin.is_doubtful || origin.may_be_read_back) {
    // A NaN that came through shared memory is seen there before it is seen in a product.
    return std::tuple(true, is_literal || origin.is_doubtful, NanLink::thread, 0,
                      origin.first_order);
  }
  const NanLink link = run::link_between(origin, exit);
  if (origin.role != NanRole::made)
    return std::tuple(false, false, link, is_literal ? 3 : 0, origin.order);
  // Arithmetic on a NaN makes none, so those that a thread made before its last were discarded.
  // Only those within a division of floats come after the division's own.
  const bool is_exact =
      origin.watch->is_division && origin.site->instruction.find("FCHK") != std::string::npos;
  return std::tuple(false, false, link, is_exact ? 1 : 2, ~origin.order);
}

}  // namespace

void Stories::add(uint64_t launch, Sighting sighting) {
  if (sighting.is_unplaced) {
    if (is_exit(sighting.role) && !sighting.is_doubtful) {
      unplaced_.insert(sighting.watch->kernel->name);
    }
    return;
  }
  const auto [known, is_new] = open_by_launch_.try_emplace(launch);
  if (is_new) known->second = open_.insert(open_.end(), {launch});
  open_.splice(open_.end(), open_, known->second);
  Open& open = open_.back();
  open.has_changed = true;

  std::vector<Sighting>& of_site = open.by_site[sighting.site->number];
  sighting.order = order_++;
  sighting.first_order = of_site.empty() ? sighting.order : of_site.front().first_order;
  if (sighting.allocation && sighting.role == NanRole::stored) {
    open.first_stores.try_emplace(*sighting.allocation, sighting.order);
  } else if (sighting.allocation) {
    const auto store = open.first_stores.find(*sighting.allocation);
    sighting.may_be_read_back =
        store != open.first_stores.end() && store->second < sighting.first_order;
  }
  const auto place =
      std::ranges::upper_bound(of_site, sighting.thread_key, {}, &Sighting::thread_key);
  of_site.insert(place, std::move(sighting));
  if (of_site.size() > kMostThreadsOfSite) of_site.pop_back();

  if (open_.size() <= kMostOpenLaunches) return;
  shelf_.put(with_story(open_.front()));
  open_by_launch_.erase(open_.front().launch);
  open_.pop_front();
}

Stories::Story Stories::trace_back(const Open& open, const Sighting& exit) {
  const WatchedKernel& kernel = *exit.watch->kernel;
  if (leading_to_.size() >= kMostTracesKept) leading_to_.clear();
  const auto [known, is_new] = leading_to_.try_emplace(exit.part);
  if (is_new) known->second = kernel.graph.leading_to(std::array{exit.part->value});
  const std::vector<bool>& leads = known->second;

  const auto rank = [&exit](const Sighting* origin) { return rank_of(*origin, exit); };
  std::vector<const Sighting*> origins;
  for (const auto& [site, sightings] : open.by_site) {
    const Sighting* best = nullptr;
    for (const Sighting& one : sightings) {
      const bool is_too_late =
          run::link_between(one, exit) == NanLink::thread && one.order > exit.order;
      if (is_exit(one.role) || one.watch->kernel != exit.watch->kernel || is_too_late) continue;
      if (!leads[one.part->value]) continue;
      if (best == nullptr || run::link_between(one, exit) < run::link_between(*best, exit))
        best = &one;
    }
    if (best != nullptr) origins.push_back(best);
  }
  std::ranges::sort(origins, {}, rank);

  Story story{.launch = open.launch, .exit = exit};
  for (const WatchedKernel::Unseen& unseen : kernel.unseen) {
    if (story.unseen.empty() && leads[unseen.value]) story.unseen = unseen.instruction;
  }
  for (const Sighting* origin : origins) {
    // All of shared memory seems to lead to such an instruction, the kernel's counters too.
    if (!story.unseen.empty() && origin->role == NanRole::loaded_from_shared && origin->is_doubtful)
      continue;
    // One of each role says enough, and the library's own NaNs are part of what was made.
    const bool is_new_role = std::ranges::count(story.origins, origin->role, &Sighting::role) == 0;
    if (!is_new_role || (origin->role == NanRole::literal && !story.origins.empty())) continue;
    if (story.origins.size() < kMostOrigins) story.origins.push_back(*origin);
  }
  return story;
}

const Stories::Open& Stories::with_story(Open& open) {
  if (!std::exchange(open.has_changed, false)) return open;
  std::vector<const Sighting*> exits;
  for (const auto& [site, sightings] : open.by_site) {
    if (is_exit(sightings.front().role)) exits.push_back(&sightings.front());
  }
  std::ranges::sort(exits, {}, [](const Sighting* exit) {
    return std::tuple(exit->role, exit->is_doubtful, exit->thread_key, exit->order);
  });
  exits.resize(std::min(exits.size(), kMostExitsTraced));

  const auto rank = [](const Story& story) {
    if (story.origins.empty()) return std::tuple(!run::is_proven(story), 2, NanLink::launch, 0);
    const auto [is_vague, is_literal, link, role, order] =
        rank_of(story.origins.front(), story.exit);
    return std::tuple(!run::is_proven(story), is_vague ? 1 : 0, link, role);
  };
  open.story.reset();
  for (const Sighting* exit : exits) {
    Story story = trace_back(open, *exit);
    if (exit->is_doubtful && story.unseen.empty()) {
      // With no NaN that could have led to it, it is an integer.
      if (story.origins.empty() || story.origins.front().is_doubtful) continue;
      if (run::link_between(story.origins.front(), *exit) == NanLink::launch) {
        open.undecided = exit->watch->kernel.get();
        continue;
      }
    }
    if (!open.story || rank(story) < rank(*open.story)) {
      open.story = std::make_shared<Story>(std::move(story));
    }
  }
  return open;
}

void Stories::Shelf::put(const Open& open) {
  const std::shared_ptr<const Story>& story = open.story;
  if (!story) {
    if (open.undecided != nullptr) undecided.insert(open.undecided->name);
    return;
  }
  const auto source_of = [](const Story& one) {
    return one.origins.empty() ? one.exit.allocation : one.origins.front().allocation;
  };
  const Sighting* origin = story->origins.empty() ? nullptr : &story->origins.front();
  const bool is_own = origin != nullptr && !comes_from_memory(origin->role);
  std::vector<Entry>& alike =
      entries[{story->exit.watch->kernel->name, run::is_proven(*story),
               is_own ? std::optional(origin->site->offset) : std::nullopt}];
  auto same = std::ranges::find_if(
      alike, [&](const Entry& entry) { return source_of(*entry.story) == source_of(*story); });
  const bool has_room = counts[is_own ? 1 : 0] < kMostStoriesOfKind;
  if (same == alike.end() && alike.size() < kMostInputsOfKernel && has_room) {
    ++counts[is_own ? 1 : 0];
    return alike.push_back({story});
  }
  if (alike.empty()) {
    ++left_out;
    return;
  }
  if (same == alike.end()) --same;
  ++same->repeats;
  if (story->launch < same->story->launch) same->story = story;
}

Stories::Told Stories::told() {
  Shelf all = shelf_;
  for (const auto& [launch, open] : open_by_launch_) all.put(with_story(*open));
  Told told;
  std::set<std::string> unplaced = unplaced_;
  for (const auto& [key, alike] : all.entries) {
    unplaced.erase(std::get<std::string>(key));
    for (const auto& [story, repeats] : alike) {
      run::Nan& nan = told.nans.emplace_back(run::Nan{.launch = story->launch,
                                                      .exit = story->exit.described(),
                                                      .unseen = story->unseen,
                                                      .repeats = repeats});
      for (const Sighting& origin : story->origins) nan.origins.push_back(origin.described());
    }
  }
  std::ranges::sort(told.nans, {}, &run::Nan::launch);

  for (const std::string& kernel : unplaced) {
    told.gaps.push_back(
        {kernel, "one was stored to shared memory, or to memory that the run does not know"});
  }
  for (const std::string& kernel : all.undecided) {
    told.gaps.push_back({kernel, "it stored bits that may be a NaN or an integer"});
  }
  if (all.left_out != 0) {
    told.gaps.push_back({"", count_of(all.left_out, "later launch", "later launches") +
                                 " with a NaN found no room in the run file"});
  }
  return told;
}

}  // namespace cudatap::nan_probes
