#include "cmd/post_mortem/faulted_warp.h"

#include <algorithm>
#include <cstring>

#include "cmd/decoding/spelling.h"
#include "cmd/post_mortem/rewind.h"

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

Word word_at(Bytes bytes, uint64_t offset) {
  uint32_t word = 0;
  if (offset > bytes.size() || bytes.size() - offset < sizeof word) return std::nullopt;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

Word constant_at(const core_dump::Dump& dump, const core_dump::Grid& grid, unsigned sm,
                 uint8_t bank, uint32_t offset) {
  if (bank == run::kParameterBank) {
    if (const Word word = word_at(grid.parameters, offset - grid.parameter_base)) return word;
    // blockDim, and then gridDim.
    const uint32_t size = (offset - (sm < 100 ? 0 : 0x360)) / 4;
    if (size < 6 && offset % 4 == 0) return size < 3 ? grid.block[size] : grid.grid[size - 3];
  }
  const auto found = std::ranges::find(grid.banks, bank, &core_dump::Bank::number);
  if (found == grid.banks.end() || offset >= found->size) return std::nullopt;
  return word_at(memory_at(dump.memory, found->address), offset);
}

uint32_t access_size(const decoding::Spelling& spelling) {
  constexpr auto kSizes = std::to_array<std::pair<std::string_view, uint32_t>>({{"U8", 1},
                                                                                {"S8", 1},
                                                                                {"U16", 2},
                                                                                {"S16", 2},
                                                                                {"64", 8},
                                                                                {"U64", 8},
                                                                                {"S64", 8},
                                                                                {"F64", 8},
                                                                                {"F32x2", 8},
                                                                                {"F16x4", 8},
                                                                                {"BF16x4", 8},
                                                                                {"128", 16},
                                                                                {"F32x4", 16},
                                                                                {"F16x8", 16},
                                                                                {"BF16x8", 16},
                                                                                {"256", 32}});
  if (spelling.stem.ends_with("SM")) return 16;
  for (const auto& [modifier, size] : kSizes) {
    if (spelling.has(modifier)) return size;
  }
  return 4;
}

// LDGSTS has one in shared memory, and then one in global memory.
const Operand* address_in(const decoding::Decoded& code, std::string_view kind) {
  // The operands of bulk copies are descriptors and barriers, not what they copy.
  if (code.stem.starts_with('U') || code.stem == "SYNCS") return nullptr;
  const Operand* found = nullptr;
  for (const Operand& operand : code.operands) {
    if (operand.kind != Operand::Kind::address || operand.unavailable != nullptr) continue;
    if (found == nullptr || kind != "out_of_range_address") found = &operand;
  }
  return found;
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
    constexpr auto kSpaces = std::to_array({"generic", "global", "shared", "local"});
    run::FaultedAccess access{
        .space = kSpaces.at(static_cast<size_t>(operand_.space)),
        .size = access_size(decoding::Spelling(code.listed.text)),
        .writes = !code.stem.starts_with("LD") || (code.stem == "LDGSTS" && is_narrow()),
        .may_be_later = rewind_.may_have_repeated()};
    if (operand_.space == Space::shared) access.limit = warp_.shared_size;
    std::vector<Register> registers;
    for (const Operand::Term& term : operand_.terms) {
      for (uint8_t i = 0; i < term.registers.count; ++i) registers.push_back(part_of(term, i));
    }
    for (const uint32_t offset : rewind_.origins(registers, sources_of(lane))) {
      if (offset - grid_.parameter_base < grid_.parameters.size()) {
        access.from_params.push_back(static_cast<uint32_t>(offset - grid_.parameter_base));
      }
    }
    return access;
  }

  std::optional<bool> ran(const Lane& lane) { return rewind_.ran(sources_of(lane)); }

  std::optional<uint64_t> address(const Lane& lane) {
    auto sum = static_cast<uint64_t>(operand_.offset);
    for (const Operand::Term& term : operand_.terms) {
      for (uint8_t i = 0; i < term.registers.count && i < 2; ++i) {
        const Word word = rewind_.before_fault(part_of(term, i), sources_of(lane));
        if (!word) return std::nullopt;
        sum += (uint64_t{*word} << 32 * i) * term.scale;
      }
    }
    return is_narrow() ? static_cast<uint32_t>(sum) : sum;
  }

  bool is_narrow() const {
    return operand_.space == Space::shared || operand_.space == Space::local;
  }

 private:
  static Register part_of(const Operand::Term& term, uint8_t index) {
    return {term.registers.file, static_cast<uint8_t>(term.registers.first + index)};
  }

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
