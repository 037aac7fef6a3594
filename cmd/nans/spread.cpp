#include "cmd/nans/spread.h"

#include <unordered_map>

#include "cmd/run_file/address_space.h"
#include "cmd/run_file/nans.h"
#include "cmd/run_file/timeline.h"

namespace cudatap::nans {
namespace {

using run_file::Pointer;
using run_file::Timeline;

class Spread {
 public:
  explicit Spread(const run_file::Run& run)
      : run_(run), spaces_(run.processes.size()), taints_(run.allocations.size()) {
    for (const run::Nan& nan : run.nans->all) by_launch_.emplace(nan.launch, &nan);
  }

  std::vector<Beginning> follow() && {
    const Timeline& timeline = *run_.timeline;
    for (size_t i = 0; i < timeline.steps.size() && !by_launch_.empty(); ++i) {
      const Timeline::Step& step = timeline.steps[i];
      run_file::AddressSpace& space = spaces_[step.process];
      if (step.kind == Timeline::Kind::launch) {
        if (const run_file::Launch* launch = run_.find_launch(step.index)) take(*launch, i, space);
      } else if (step.kind == Timeline::Kind::allocation) {
        space.allocate(run_.allocations[step.index]);
      } else if (step.kind == Timeline::Kind::free) {
        const run::Free& free = timeline.frees[step.index];
        if (free.allocation && free.result == 0) space.free(run_.allocations[*free.allocation]);
      } else if (step.kind == Timeline::Kind::copy) {
        take(timeline.copies[step.index], space);
      } else if (step.kind == Timeline::Kind::memset) {
        const run::Memset& memset = timeline.memsets[step.index];
        if (memset.captured || memset.result != 0) continue;
        overwrite(space.resolve(memset.address, 0),
                  memset.width * memset.height * memset.element_size);
      }
      space.forget_history();
    }
    std::ranges::sort(beginnings_, {}, [](const Beginning& one) { return one.nan->launch; });
    return std::move(beginnings_);
  }

 private:
  struct Taint {
    // Index into beginnings_
    uint32_t beginning = 0;
    // That launch itself was given the memory.
    bool is_direct = false;
  };

  std::optional<Taint> taint_of(const std::optional<Pointer>& pointer) const {
    return pointer ? taints_[pointer->allocation] : std::nullopt;
  }

  // A certain NaN explains more than a suspected one.
  std::optional<Taint> taint_among(const run_file::Launch& launch) const {
    std::optional<Taint> found;
    for (const Pointer& pointer : launch.params().pointers) {
      const std::optional<Taint>& taint = taints_[pointer.allocation];
      if (pointer.unread || !taint) continue;
      if (!found || !beginnings_[found->beginning].is_certain()) found = taint;
    }
    return found;
  }

  void stain(run::Id allocation, Taint taint) {
    std::optional<Taint>& known = taints_[allocation];
    const bool is_surer = known && beginnings_[taint.beginning].is_certain() &&
                          !beginnings_[known->beginning].is_certain();
    if (!known || is_surer) known = taint;
  }

  void stain_all(const run_file::Launch& launch, Taint taint) {
    for (const Pointer& pointer : launch.params().pointers) {
      if (!pointer.unread) stain(pointer.allocation, taint);
    }
  }

  void overwrite(const std::optional<Pointer>& target, uint64_t size) {
    if (target && size >= run_.allocations[target->allocation].size) {
      taints_[target->allocation].reset();
    }
  }

  void take(const run::Copy& copy, const run_file::AddressSpace& space) {
    if (copy.captured || copy.result != 0) return;
    const std::optional<Pointer> to = space.resolve(copy.to.address, 0);
    const std::optional<Taint> taint = taint_of(space.resolve(copy.from.address, 0));
    overwrite(to, copy.width * copy.height * copy.depth);
    if (to && taint) stain(to->allocation, {taint->beginning});
  }

  void take(const run_file::Launch& launch, size_t step, const run_file::AddressSpace& space) {
    if (const auto record = by_launch_.extract(launch.n)) {
      return take(*record.mapped(), launch, step, space);
    }
    if (beginnings_.empty()) return;
    const auto repeated = repeated_.find(launch.kernel);
    const std::optional<Taint> taint =
        repeated != repeated_.end() ? Taint{repeated->second} : taint_among(launch);
    if (taint) stain_all(launch, {taint->beginning});
  }

  // What an earlier launch may have left where this one got its NaN from.
  std::optional<Taint> taint_of_input(const Beginning& one) const {
    for (size_t i = 0; i < one.origins.size(); ++i) {
      if (!comes_from_memory(one.nan->origins[i].role)) continue;
      return one.origins[i] ? taint_of(one.origins[i]) : taint_among(*one.launch);
    }
    const bool may_be_unseen = one.origins.empty() || !one.nan->unseen.empty();
    return may_be_unseen ? taint_among(*one.launch) : std::nullopt;
  }

  static bool has_own_nan(const run::Nan& nan) {
    return !nan.origins.empty() && !comes_from_memory(nan.origins.front().role) &&
           link_between(nan.origins.front(), nan.exit) == run::NanLink::thread;
  }

  // A proven NaN is never put down to one that stays a suspicion.
  bool inherits(const Beginning& one, Taint taint) {
    Beginning& earlier = beginnings_[taint.beginning];
    if (has_own_nan(*one.nan)) return false;
    if (is_proven(*one.nan) && !is_proven(*earlier.nan) && !earlier.confirmed_by) {
      const bool has_loaded_it = taint.is_direct && !one.origins.empty() && one.origins.front();
      if (!has_loaded_it) return false;
      earlier.confirmed_by = one.nan->launch;
    }
    earlier.heirs += 1 + one.nan->repeats;
    if (!earlier.first_heir) earlier.first_heir = one.nan->launch;
    return true;
  }

  void take(const run::Nan& nan, const run_file::Launch& launch, size_t step,
            const run_file::AddressSpace& space) {
    const auto resolve = [&space](const run::NanSighting& sighting) {
      return sighting.address ? space.resolve(*sighting.address, 0) : std::nullopt;
    };
    Beginning one{.nan = &nan, .launch = &launch, .step = step, .exit = resolve(nan.exit)};
    for (const run::NanSighting& origin : nan.origins) one.origins.push_back(resolve(origin));

    const std::optional<Taint> input = taint_of_input(one);
    Taint taint{static_cast<uint32_t>(beginnings_.size()), true};
    if (input && inherits(one, *input)) {
      taint = {input->beginning};
    } else {
      if (input && has_own_nan(nan) && beginnings_[input->beginning].is_certain()) {
        one.also_follows = beginnings_[input->beginning].nan->launch;
      }
      beginnings_.push_back(one);
    }
    stain_all(launch, taint);
    if (one.exit) stain(one.exit->allocation, taint);
    if (nan.repeats != 0) repeated_.emplace(launch.kernel, taint.beginning);
  }

  const run_file::Run& run_;
  // Those that are still to come.
  std::unordered_map<uint64_t, const run::Nan*> by_launch_;
  std::vector<run_file::AddressSpace> spaces_;
  // By allocation
  std::vector<std::optional<Taint>> taints_;
  // By kernel: the beginning that its launches without a record may repeat or pass on.
  std::unordered_map<run::Id, uint32_t> repeated_;
  std::vector<Beginning> beginnings_;
};

}  // namespace

std::vector<Beginning> beginnings_in(const run_file::Run& run) {
  return Spread(run).follow();
}

}  // namespace cudatap::nans
