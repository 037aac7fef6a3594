#include "cmd/run_file/contents.h"

#include <fmt/core.h>

#include <numeric>

#include "cmd/run_file/graphs.h"
#include "cmd/run_file/tables.h"
#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

// How far back a copy looks for an earlier one that wrote all that it reads.
constexpr uint32_t kWritesSearched = 16;

uint64_t size_of_allocation(const Run& run, Id allocation) {
  return look_up(run.allocations, allocation, "allocation").size;
}

void check_part(const Run& run, Id allocation, uint64_t offset, uint64_t size) {
  const uint64_t whole = size_of_allocation(run, allocation);
  if (size > whole || offset > whole - size) {
    throw Error(fmt::format("{} bytes at offset {} reach past the end of allocation {}", size,
                            offset, allocation));
  }
}

// Goes through the uses and writes in the order of their calls, and ties each to those before it.
class Linker {
 public:
  Linker(const Run& run, Contents& contents)
      : run_(run),
        uses_(contents.uses),
        writes_(contents.writes),
        first_writes_(run.allocations.size() + 1) {
    for (const BufferWrite& write : writes_) ++first_writes_[write.record.allocation + 1];
    std::partial_sum(first_writes_.begin(), first_writes_.end(), first_writes_.begin());
    end_writes_ = first_writes_;
  }

  void link() {
    const std::vector<BufferWrite> in_order = writes_;
    auto write = in_order.begin();
    for (Id use = 0; use <= uses_.size(); ++use) {
      for (; write != in_order.end() && write->position == use; ++write) place(*write);
      if (use < uses_.size() && uses_[use].skipped == Skip::none) link(use);
    }
  }

 private:
  void place(BufferWrite write) {
    if (write.record.source) trace(write);
    writes_[end_writes_[write.record.allocation]++] = write;
  }

  void trace(BufferWrite& write) const {
    const Id source = write.origin = *write.record.source;
    const uint64_t offset = write.record.source_offset;
    uint32_t oldest = first_writes_[source];
    if (auto last = last_uses_.upper_bound({source, offset});
        last != last_uses_.begin() && (--last)->first.first == source &&
        offset - uses_[last->second].offset < uses_[last->second].size) {
      write.origin_use = last->second;
      oldest = uses_[last->second].end_write;
    }
    const uint32_t end = end_writes_[source];
    for (uint32_t i = end; i > oldest && end - i < kWritesSearched; --i) {
      const BufferWrite& earlier = writes_[i - 1];
      if (!earlier.covers(offset, write.record.size)) continue;
      write.origin = earlier.origin;
      write.origin_use = earlier.origin_use;
      return;
    }
  }

  void link(Id id) {
    BufferUse& use = uses_[id];
    use.first_write = first_writes_[use.allocation];
    use.end_write = end_writes_[use.allocation];
    const auto [last, is_first] = last_uses_.try_emplace({use.allocation, use.offset}, id);
    if (is_first) return;
    const Id previous = std::exchange(last->second, id);
    use.first_write = uses_[previous].end_write;
    if (!starts_anew(use, uses_[previous])) use.previous = previous;
  }

  // A graph's tensors share their memory, so each replay finds another one's bytes there.
  bool starts_anew(const BufferUse& use, const BufferUse& previous) const {
    if (!use.is_released) return false;
    if (use.before.raw != previous.after.raw && use.first_write == use.end_write) return true;
    const Launch* now = run_.find_launch(use.launch);
    const Launch* then = run_.find_launch(previous.launch);
    return now != nullptr && then != nullptr && is_made_anew(run_, *now, use.allocation) &&
           (then->node == kNoId || &replay_of(run_, *now) != &replay_of(run_, *then));
  }

  const Run& run_;
  std::vector<BufferUse>& uses_;
  std::vector<BufferWrite>& writes_;
  // By allocation.
  std::vector<uint32_t> first_writes_;
  std::vector<uint32_t> end_writes_;
  // By allocation and offset.
  std::map<std::pair<Id, uint64_t>, Id> last_uses_;
};

void mark_races(Contents& contents, size_t allocations) {
  if (contents.races.empty()) return;
  // By allocation: the first launch of the races that were seen later.
  std::vector<uint64_t> raced_from(allocations, UINT64_MAX);
  for (size_t i = contents.uses.size(); i-- > 0;) {
    for (; !contents.races.empty() && contents.races.back().end_use > i;
         contents.races.pop_back()) {
      const Contents::Race& race = contents.races.back();
      raced_from[race.allocation] = std::min(raced_from[race.allocation], race.first_launch);
    }
    BufferUse& use = contents.uses[i];
    use.has_raced = use.launch >= raced_from[use.allocation];
  }
  contents.races = {};
}

}  // namespace

std::span<const BufferUse> Contents::of_launch(uint64_t n) const {
  const auto found = std::ranges::lower_bound(launches, n, {}, &OfLaunch::launch);
  if (found == launches.end() || found->launch != n) return {};
  return std::span(uses).subspan(found->first_use, found->end_use - found->first_use);
}

const BufferUse* find_use(std::span<const BufferUse> uses, Id allocation, uint64_t offset) {
  const auto after = std::ranges::upper_bound(
      uses, std::pair(allocation, offset), {},
      [](const BufferUse& use) { return std::pair(use.allocation, use.offset); });
  // One that was skipped stands for all of its allocation that the others leave.
  for (auto use = after; use != uses.begin() && (--use)->allocation == allocation;) {
    if (offset - use->offset <= use->size) return &*use;
  }
  return nullptr;
}

void add_contents(Run& run, run::LaunchContents record) {
  Contents& contents = made_if_absent(run.contents);
  std::ranges::sort(record.buffers, {}, [](const run::BufferContent& buffer) {
    return std::tuple(buffer.allocation, buffer.offset, buffer.skipped == Skip::none);
  });
  const auto first = static_cast<uint32_t>(contents.uses.size());
  const auto end = static_cast<uint32_t>(first + record.buffers.size());
  contents.launches.push_back({record.launch, first, end});
  for (const run::BufferContent& buffer : record.buffers) {
    const uint64_t size = buffer.size.value_or(size_of_allocation(run, buffer.allocation));
    check_part(run, buffer.allocation, buffer.offset, size);
    contents.uses.push_back({.launch = record.launch,
                             .offset = buffer.offset,
                             .size = size,
                             .before = buffer.before,
                             .after = buffer.after.value_or(buffer.before),
                             .changes = buffer.changes.value_or(content::Changes{}),
                             .allocation = buffer.allocation,
                             .skipped = buffer.skipped,
                             .knows_changes = buffer.changes || !buffer.after,
                             .is_unfinished = buffer.unfinished,
                             .is_released = buffer.released});
    if (buffer.raced) contents.races.push_back({buffer.allocation, *buffer.raced, end});
  }
}

void add_write(Run& run, const run::Write& write) {
  check_part(run, write.allocation, write.offset, write.size);
  if (write.source) check_part(run, *write.source, write.source_offset, 0);
  Contents& contents = made_if_absent(run.contents);
  const auto position = static_cast<uint32_t>(contents.uses.size());
  contents.writes.push_back({write, position});
  if (write.raced) contents.races.push_back({write.allocation, *write.raced, position});
}

void finish_contents(Run& run) {
  if (!run.header.options.hash && !run.contents) return;
  Contents& contents = made_if_absent(run.contents);
  std::ranges::sort(contents.launches, {}, &Contents::OfLaunch::launch);
  const auto twin = std::ranges::adjacent_find(contents.launches, {}, &Contents::OfLaunch::launch);
  if (twin != contents.launches.end()) {
    throw Error(fmt::format("launch {} has two \"contents\" records", twin->launch));
  }
  Linker(run, contents).link();
  mark_races(contents, run.allocations.size());
}

}  // namespace cudatap::run_file
