#include "cmd/ordering/transfers.h"

namespace cudatap::ordering {
namespace {

// PyTorch and CuPy round a buffer's size up to this.
constexpr uint64_t kRounding = 512;

// Of several slices only the first counts, since the distance between them is not recorded.
std::optional<Access> rows_at(Access::By by, uint64_t start, uint64_t width, uint64_t height,
                              std::optional<uint64_t> pitch) {
  uint64_t span = 0;
  if (width == 0 || height == 0 ||
      __builtin_mul_overflow(pitch.value_or(width), height - 1, &span) ||
      __builtin_add_overflow(span, width, &span) || span > UINT64_MAX - start) {
    return std::nullopt;
  }
  const uint64_t size = pitch.value_or(width) == width ? span : width;
  return Access{.by = by, .start = start, .size = size, .span = span};
}

std::optional<Access> side_of(const run::Copy& copy, const run::CopySide& side) {
  if (side.memory == MemoryKind::array || copy.depth == 0) return std::nullopt;
  return rows_at(Access::By::copy, side.address, copy.width, copy.height, side.pitch);
}

}  // namespace

Sides sides_of(const Timeline& timeline, const Timeline::Step& step) {
  Sides sides;
  if (step.kind == Timeline::Kind::copy) {
    const run::Copy& copy = timeline.copies[step.index];
    sides = {side_of(copy, copy.from), side_of(copy, copy.to)};
  } else if (step.kind == Timeline::Kind::memset) {
    const run::Memset& fill = timeline.memsets[step.index];
    sides.written = rows_at(Access::By::memset, fill.address, fill.width * fill.element_size,
                            fill.height, fill.pitch);
  }
  if (sides.written) sides.written->writes = true;
  return sides;
}

Buffers::Buffers(const Run& run)
    : run_(run), longest_(run.processes.size()), pointers_(run.processes.size()) {
  for (const Timeline::Step& step : run.timeline->steps) {
    const Sides sides = sides_of(*run.timeline, step);
    for (const std::optional<Access>& side : {sides.read, sides.written}) {
      if (!side) continue;
      uint64_t& longest = longest_[step.process][side->start];
      longest = std::max(longest, side->span);
    }
  }
  for (const run_file::Launch& launch : run.launches) {
    std::set<uint64_t>& pointers = pointers_[run.process_of(launch)];
    const run_file::Bank bank = launch.params();
    for (const run_file::Pointer& pointer : bank.pointers) {
      if (pointer.unread == 0) pointers.insert(bank.word_at(pointer.at));
    }
  }
}

bool Buffers::is_whole(Id process, const Access& transfer, uint64_t pointer) const {
  if (transfer.allocation == kNoId) return false;
  const run::Allocation& around = run_.allocations[transfer.allocation];
  const bool is_first = transfer.start == around.address;
  const uint64_t slack =
      around.kind == AllocationKind::tensor ? kRounding : around.pitch.value_or(1);
  if (is_first && around.size - std::min(around.size, transfer.span) < slack) return true;
  if (pointer != transfer.start) return false;
  const auto& starts = longest_[process];
  const uint64_t end = transfer.start + transfer.span;
  // A chunk, and the next has a pointer of its own.
  if (starts.contains(end) && end - around.address < around.size) {
    return pointers_[process].contains(end);
  }
  // A buffer of a pool, or the used part of an allocation. A short start may be a grid's edge.
  const auto own = starts.find(transfer.start);
  return own != starts.end() && own->second == transfer.span &&
         (!is_first || transfer.span >= around.size / 2);
}

std::optional<uint64_t> Buffers::pointer_below(Id process, const Access& transfer) const {
  const std::set<uint64_t>& pointers = pointers_[process];
  const auto above = pointers.upper_bound(transfer.start);
  if (transfer.allocation == kNoId || above == pointers.begin()) return std::nullopt;
  const uint64_t pointer = *std::prev(above);
  const bool is_inside = pointer >= run_.allocations[transfer.allocation].address;
  return is_inside && pointer != transfer.start ? std::optional(pointer) : std::nullopt;
}

}  // namespace cudatap::ordering
