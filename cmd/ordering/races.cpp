#include "cmd/ordering/races.h"

#include <fmt/core.h>

#include <set>

#include "cmd/ordering/judge.h"
#include "cmd/ordering/order.h"
#include "cmd/ordering/wording.h"
#include "cmd/wording/counts.h"

namespace cudatap::ordering {
namespace {

// The search may look at this many earlier accesses for each new one, on average, beyond a start.
constexpr uint64_t kLooksPerAccess = 32;
constexpr uint64_t kLooksAtFirst = 5'000'000;

class RaceSearch {
 public:
  RaceSearch(const findings::Subject& subject, const Constants& constants,
             findings::Findings& found)
      : subject_(subject),
        run_(subject.run),
        constants_(constants),
        found_(found),
        tally_(found),
        order_(run_, Benefit::of_the_doubt),
        judge_(subject, constants),
        pending_(run_.processes.size()) {}

  void take(size_t index) {
    const Timeline::Step& step = run_.timeline->steps[index];
    process_ = step.process;
    step_ = index;
    call_ = facts_of(run_, step);
    work_ = order_.begin(index, call_);
    if (step.kind == Timeline::Kind::allocation) take_allocation(run_.allocations[step.index]);
    if (work_.position != 0) {
      if (call_.launch != nullptr) take_launch(*call_.launch);
      if (step.kind == Timeline::Kind::free) {
        use(of_life(Access::By::free, *run_.timeline->frees[step.index].allocation));
      }
      const Sides sides = sides_of(*run_.timeline, step);
      if (sides.read) take_side(*sides.read);
      if (sides.written) take_side(*sides.written);
    }
    order_.end(index, call_);
  }

  void finish() {
    for (const LostWrite& lost : lost_writes_) {
      const Id thread = facts_of(run_, run_.timeline->steps[lost.other.step]).thread;
      // A thread that only writes may do so on behalf of the one that launches.
      if (!launch_after_writing_.contains({lost.read.allocation, thread})) continue;
      tally_.add(key_of({lost.other, lost.read}), [&] {
        return finding_for_lost_write(subject_, lost.read, lost.own_step, lost.other);
      });
    }
    const auto tell = [this](uint64_t count, const char* why) {
      if (count == 0) return;
      found_.unchecked.push_back(
          fmt::format("the order of {} {}", count_of(count, "access", "accesses"), why));
    };
    tell(unknown_reach_,
         "between a copy and a kernel that may work on other bytes, or poll a flag");
    tell(unknown_direction_,
         "between a copy that reads and a kernel that may only read too; run --hash tells");
    tell(blind_, "behind a wait for a value in memory or a semaphore");
    tell(skipped_, "among too many that are under way at once");
  }

 private:
  struct Pending {
    Accesses writes;
    // Those of kernels to constants too.
    Accesses reads;
    Accesses arguments;
  };
  struct LostWrite {
    Access read;
    size_t own_step;
    Access other;
  };
  // A constant's allocation, and a thread or a stream.
  using OfConstant = std::pair<Id, Id>;

  Access of_life(Access::By by, Id id) const {
    const run::Allocation& made = run_.allocations[id];
    return {.by = by, .writes = true, .allocation = id, .start = made.address, .size = made.size};
  }

  void take_allocation(const run::Allocation& made) {
    // PyTorch hands a block on with no wait, so what was under way there still counts.
    if (made.kind == AllocationKind::tensor) return;
    Pending& pending = pending_[process_];
    for (Accesses* table : {&pending.writes, &pending.reads, &pending.arguments}) {
      table->visit(made.address, made.size, [](const Access&) { return true; });
    }
    if (work_.position != 0) use(of_life(Access::By::allocation, made.id));
  }

  void take_side(Access side) {
    // The call is done with pageable memory when it returns.
    const run_file::AddressSpace& space = order_.space(process_);
    if (residence_of(run_, space, {.address = side.start}) == Residence::pageable) return;
    side.allocation = space.resolve(side.start, 0)->allocation;
    use(side);
    take_reach_of(side);
    if (!side.writes || !constants_.variable(side.allocation).is_read_as_constant) return;
    side.work = work_;
    side.step = step_;
    latest_write_[side.allocation] = unlaunched_write_[{side.allocation, call_.thread}] = side;
    written_in_stream_.emplace(side.allocation, work_.stream);
  }

  void take_reach_of(Access side) {
    const std::optional<uint64_t> pointer = judge_.buffers().pointer_below(process_, side);
    if (!pointer || order_.streams().waits_blindly(work_.stream)) return;
    side.is_beyond = true;
    side.start = *pointer;
    side.size = 1;
    use(side);
  }

  void take_launch(const run_file::Launch& launch) {
    const run_file::Bank bank = launch.params();
    for (const run_file::Pointer& pointer : bank.pointers) {
      const uint64_t address = bank.word_at(pointer.at);
      if (pointer.unread != 0 || pointer.freed != 0 ||
          run_.offset_in(pointer.allocation, address) ==
              run_.allocations[pointer.allocation].size) {
        continue;
      }
      use({.by = Access::By::argument,
           .place = pointer.at,
           .kernel = launch.kernel,
           .allocation = pointer.allocation,
           .start = address,
           .size = 1});
    }
    const std::span<const ConstantRead> reads = constants_.reads_of(launch.kernel);
    const auto tables = std::ranges::count_if(
        reads, [](const ConstantRead& read) { return read.is_indexed && read.is_filled; });
    for (const ConstantRead& read : reads) {
      if (constants_.variable(read.allocation).first_write == Constants::kNever) continue;
      // Of several tables, a kernel reads the one that its own stream uploads.
      take_constant({.by = Access::By::constant,
                     .is_indexed = read.is_indexed,
                     .is_doubtful = read.is_indexed && tables > 1 &&
                                    !written_in_stream_.contains({read.allocation, work_.stream}),
                     .place = read.symbol,
                     .allocation = read.allocation,
                     .work = work_,
                     .step = step_,
                     .start = read.start,
                     .size = read.size});
    }
  }

  void take_constant(const Access& read) {
    const bool has_raced = use(read);
    const auto own = unlaunched_write_.extract({read.allocation, call_.thread});
    if (!own) return;
    launch_after_writing_.insert(own.key());
    const Access& latest = latest_write_[read.allocation];
    if (!has_raced && latest.step != own.mapped().step && latest.covers(own.mapped()) &&
        own.mapped().overlaps(read.start, read.size)) {
      lost_writes_.push_back({read, own.mapped().step, latest});
    }
  }

  // Holds it against those under way, and adds it to them. Returns whether it races with one.
  bool use(Access access) {
    access.work = work_;
    access.step = step_;
    if (order_.streams().waits_blindly(work_.stream)) {
      ++blind_;
      return false;
    }
    allowed_looks_ += kLooksPerAccess;
    if (looks_ > allowed_looks_) {
      ++skipped_;
      return false;
    }
    Pending& pending = pending_[process_];
    Search search;
    look_in(pending.writes, access, search);
    if (access.writes || access.by == Access::By::argument) look_in(pending.reads, access, search);
    if (!access.is_kernel()) look_in(pending.arguments, access, search);
    (access.writes                       ? pending.writes
     : access.by == Access::By::argument ? pending.arguments
                                         : pending.reads)
        .add(access);
    unknown_reach_ += search.worst == Ruling::unknown_reach ? 1 : 0;
    unknown_direction_ += search.worst == Ruling::unknown_direction ? 1 : 0;
    if (search.worst != Ruling::race) return false;
    tally_.add(key_of(search.race), [&] { return finding_for(subject_, search.race); });
    return true;
  }

  struct Search {
    Ruling worst = Ruling::harmless;
    // With the latest call that has this ruling.
    Race race;
  };

  void look_in(Accesses& table, const Access& access, Search& search) {
    const Streams& streams = order_.streams();
    looks_ += table.visit(access.start, access.size, [&](const Access& earlier) {
      if (streams.is_over(earlier.work)) return true;
      if (streams.comes_before(earlier.work, work_.stream)) {
        // Whatever would race with it races with this one too.
        return access.writes && !access.is_beyond && access.covers(earlier);
      }
      if (earlier.is_kernel() && access.is_kernel()) return false;
      Race race{earlier, access};
      const Ruling ruling = judge_.rule_on(process_, race);
      if (std::pair(ruling, earlier.step) > std::pair(search.worst, search.race.first.step)) {
        search = {ruling, race};
      }
      return false;
    });
  }

  // One mistake in the source has one key, whichever of the two calls comes first.
  Tally::Key key_of(const Race& race) const {
    const auto call = [this](const Access& access) {
      return facts_of(run_, run_.timeline->steps[access.step]);
    };
    const auto origin = [&call](const Access& access) {
      return uint64_t{call(access).site} << 8 | static_cast<uint64_t>(access.by) << 1 |
             (access.writes ? 1 : 0);
    };
    const Access* kernel = race.kernel();
    if (kernel == nullptr) {
      const uint64_t first = origin(race.first);
      const uint64_t second = origin(race.second);
      return {kNoId, std::min(first, second), std::max(first, second)};
    }
    const Id id = call(*kernel).launch->kernel;
    if (kernel->by == Access::By::constant) return {id, kernel->place};
    return {id, kernel->place, origin(*kernel), origin(race.other())};
  }

  const findings::Subject& subject_;
  const Run& run_;
  const Constants& constants_;
  findings::Findings& found_;
  Tally tally_;
  Order order_;
  const Judge judge_;
  // By process.
  std::vector<Pending> pending_;

  // Of the step that is being taken.
  Id process_ = 0;
  size_t step_ = 0;
  CallFacts call_;
  Point work_;

  std::map<Id, Access> latest_write_;
  std::map<OfConstant, Access> unlaunched_write_;
  std::set<OfConstant> launch_after_writing_;
  std::set<OfConstant> written_in_stream_;
  std::vector<LostWrite> lost_writes_;

  uint64_t looks_ = 0;
  uint64_t allowed_looks_ = kLooksAtFirst;
  uint64_t unknown_reach_ = 0;
  uint64_t unknown_direction_ = 0;
  uint64_t blind_ = 0;
  uint64_t skipped_ = 0;
};

}  // namespace

void find_races(const findings::Subject& subject, const Constants& constants,
                const std::vector<bool>& is_searched, findings::Findings& found) {
  RaceSearch search(subject, constants, found);
  const std::vector<Timeline::Step>& steps = subject.run.timeline->steps;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_searched[steps[i].process]) search.take(i);
  }
  search.finish();
}

}  // namespace cudatap::ordering
