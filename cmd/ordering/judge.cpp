#include "cmd/ordering/judge.h"

#include "cmd/ordering/arguments.h"

namespace cudatap::ordering {
namespace {

// A copy of no more than this, beside a running kernel, may well set or poll a flag.
constexpr uint64_t kLargestFlag = 16;

}  // namespace

Ruling Judge::rule_on(Id process, Race& race) const {
  const Access* kernel = race.kernel();
  const bool has_argument = kernel != nullptr && kernel->by == Access::By::argument;
  if (has_argument) return rule_on_argument(process, race);
  if (race.first.is_beyond || race.second.is_beyond) return Ruling::harmless;
  if (kernel == nullptr) {
    // Two writes to a constant are told of at the launch that reads it.
    const bool is_told_later = race.first.writes && race.second.writes &&
                               constants_.variable(race.second.allocation).is_read_as_constant;
    return is_told_later ? Ruling::harmless : Ruling::race;
  }
  const bool is_reached = !kernel->is_indexed || race.other().covers(*kernel) ||
                          buffers_.is_whole(process, race.other(), kernel->start);
  return is_reached && !kernel->is_doubtful ? Ruling::race : Ruling::unknown_reach;
}

Ruling Judge::rule_on_argument(Id process, Race& race) const {
  const Run& run = subject_.run;
  const Access& kernel = *race.kernel();
  const Access& other = race.other();
  const run_file::Launch& launch = *facts_of(run, run.timeline->steps[kernel.step]).launch;
  const ArgumentUse use = use_of_argument(subject_.typed, launch, kernel.place);
  race.argument = use.argument;
  const bool is_transfer = other.by == Access::By::copy || other.by == Access::By::memset;
  if (!is_transfer) return use.is_doubtful ? Ruling::unknown_reach : Ruling::race;
  if (use.is_shared || (!other.writes && use.mode == ArgumentUse::Mode::reads))
    return Ruling::harmless;
  const bool may_be_flag =
      other.span <= kLargestFlag && race.first.is_kernel() && use.mode != ArgumentUse::Mode::reads;
  if (use.is_doubtful || may_be_flag || other.is_beyond ||
      !buffers_.is_whole(process, other, kernel.start)) {
    return Ruling::unknown_reach;
  }
  if (other.writes) return Ruling::race;
  if (use.mode == ArgumentUse::Mode::writes) {
    race.kernel_writes = use.reason;
  } else if (race.second.is_kernel() && kernel.allocation != other.allocation) {
    race.kernel_writes = "the memory is a new tensor's by now";
  }
  return race.kernel_writes != nullptr ? Ruling::race : Ruling::unknown_direction;
}

}  // namespace cudatap::ordering
