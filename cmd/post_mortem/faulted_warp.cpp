#include "cmd/post_mortem/faulted_warp.h"

#include <algorithm>

#include "cmd/post_mortem/memory_access.h"

namespace cudatap::post_mortem {
namespace {

using computation::RegisterFile;
using computation::Space;
using core_dump::Lane;
using decoding::Operand;

constexpr size_t kMostCallers = 16;
constexpr size_t kLanesInWarp = 32;
constexpr size_t kMostRegisterBytes = 1024;

// By CUDBGException_t.
constexpr auto kKinds = std::to_array<std::string_view>({"trap",
                                                         "illegal_address",
                                                         "stack_overflow",
                                                         "stack_overflow",
                                                         "illegal_instruction",
                                                         "out_of_range_address",
                                                         "misaligned_address",
                                                         "invalid_address_space",
                                                         "invalid_pc",
                                                         "stack_overflow",
                                                         "illegal_address",
                                                         "misaligned_address",
                                                         "assertion",
                                                         "system_call",
                                                         "illegal_address",
                                                         "invalid_atomic",
                                                         "invalid_atomic",
                                                         "out_of_range_address",
                                                         "cluster_block_absent",
                                                         "stack_canary"});

Word constant_at(const core_dump::Dump& dump, const core_dump::Grid& grid, unsigned sm,
                 uint8_t bank, uint32_t offset) {
  if (bank == run::kParameterBank) {
    if (const Word word = word_at(grid.parameters, offset - grid.parameter_base)) return word;
    if (const Word size = launch_size_at(sm, offset, grid.grid, grid.block)) return size;
  }
  const auto found = std::ranges::find(grid.banks, bank, &core_dump::Bank::number);
  if (found == grid.banks.end() || offset >= found->size) return std::nullopt;
  return word_at(memory_at(dump.memory, found->address), offset);
}

class AddressFinder {
 public:
  AddressFinder(const core_dump::Dump& dump, const core_dump::Grid& grid,
                const core_dump::Warp& warp, unsigned sm, const GridCode::Place& place,
                uint32_t stopped, const Operand& operand)
      : dump_(dump),
        grid_(grid),
        warp_(warp),
        sm_(sm),
        operand_(operand),
        rewind_(*place.routine, place.index, stopped) {}

  run::FaultedAccess access(const decoding::Decoded& code, const Lane& lane) {
    run::FaultedAccess access = describe_access(code, operand_, rewind_, sources_of(lane),
                                                grid_.parameter_base, grid_.parameters.size());
    if (operand_.space == Space::shared) access.limit = warp_.shared_size;
    return access;
  }

  std::optional<bool> ran(const Lane& lane) { return rewind_.ran(sources_of(lane)); }

  std::optional<uint64_t> address(const Lane& lane) {
    return address_from(
        operand_, [&](Register part) { return rewind_.before_fault(part, sources_of(lane)); });
  }

  bool is_narrow() const { return has_narrow_address(operand_); }
  bool has_passed() const { return rewind_.has_passed(); }

 private:
  Sources sources_of(const Lane& lane) const {
    const auto dumped = [this, &lane](Register wanted) {
      const std::array files = {lane.registers, warp_.uniform_registers, lane.predicates,
                                warp_.uniform_predicates};
      static_assert(static_cast<int>(RegisterFile::uniform_predicate) == 3);
      return word_at(files.at(static_cast<size_t>(wanted.file)), uint64_t{4} * wanted.number);
    };
    const auto constant = [this](uint8_t bank, uint32_t offset) {
      return constant_at(dump_, grid_, sm_, bank, offset);
    };
    return {dumped, constant, lane.thread, warp_.block};
  }

  const core_dump::Dump& dump_;
  const core_dump::Grid& grid_;
  const core_dump::Warp& warp_;
  unsigned sm_;
  const Operand& operand_;
  Rewind rewind_;
};

std::string kind_of(uint32_t exception) {
  return std::string(exception < kKinds.size() ? kKinds[exception] : "other");
}

}  // namespace

run::FaultedWarp describe_exited(const core_dump::Exception& exception, const GridCode* code) {
  run::FaultedWarp fault{.kind = kind_of(exception.kind)};
  fault.exact = exception.pc && code != nullptr;
  if (fault.exact) fault.place = code->place_of(*exception.pc).described;
  return fault;
}

bool has_faulted(const core_dump::Warp& warp) {
  return !warp.lanes.empty() &&
         (warp.has_trapped || warp.error_pc ||
          std::ranges::any_of(warp.lanes, [](const Lane& lane) { return lane.exception != 0; }));
}

run::FaultedWarp describe_fault(const core_dump::Dump& dump, const core_dump::Grid& grid,
                                const core_dump::Warp& warp, const GridCode& code) {
  const Lane& first = *std::ranges::max_element(warp.lanes, {}, [](const Lane& lane) {
    return std::pair(lane.exception != 0, lane.is_active);
  });
  const uint32_t exception =
      first.exception != 0 || warp.has_trapped ? first.exception : UINT32_MAX;
  run::FaultedWarp fault{.kind = kind_of(exception), .block = warp.block};
  // A trap, and the call that reports an assertion, are behind the warp.
  const bool is_behind = fault.kind == "trap" || fault.kind == "assertion";
  fault.exact = warp.error_pc || is_behind;
  const GridCode::Place place =
      code.place_of(warp.error_pc.value_or(first.pc - (is_behind ? sizeof(Instruction) : 0)));
  const GridCode::Place stopped = code.place_of(first.pc);
  fault.place = place.described;
  fault.stopped_at = stopped.described.offset;
  for (const uint64_t address : first.return_addresses) {
    if (fault.callers.size() < kMostCallers)
      fault.callers.push_back(code.place_of(address - sizeof(Instruction)).described);
  }

  std::optional<AddressFinder> finder;
  if (warp.error_pc && place.routine != nullptr) {
    const decoding::Decoded& instruction = place.routine->instructions[place.index];
    if (const Operand* operand = address_in(instruction, fault.kind)) {
      finder.emplace(dump, grid, warp, code.sm(), place,
                     stopped.routine == place.routine ? stopped.index : UINT32_MAX, *operand);
      // A warp need not wait for its store, so another can have taken its place.
      if (instruction.writes.empty() && stopped.routine == place.routine && !finder->has_passed()) {
        return {.kind = fault.kind, .place = fault.place, .exact = true};
      }
      fault.access = finder->access(instruction, first);
    }
  }
  for (const Lane& lane : warp.lanes) {
    if (lane.pc != first.pc || lane.exception != first.exception ||
        fault.threads.size() == kLanesInWarp)
      continue;
    const std::optional<bool> ran = finder ? finder->ran(lane) : std::nullopt;
    const Bytes registers =
        lane.registers.first(std::min(lane.registers.size(), kMostRegisterBytes));
    run::FaultedThread thread{.thread = lane.thread,
                              .registers = {registers.begin(), registers.end()}};
    if (ran == true) thread.address = finder->address(lane);
    thread.mapped =
        thread.address && !finder->is_narrow() && !memory_at(dump.memory, *thread.address).empty();
    fault.threads.push_back(std::move(thread));
  }
  return fault;
}

}  // namespace cudatap::post_mortem
