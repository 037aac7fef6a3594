#include "cmd/ordering/constants.h"

#include "cmd/ordering/transfers.h"

namespace cudatap::ordering {
namespace {

// From the first byte of the symbol that the code names to the last, by offsets in the symbol.
std::optional<std::pair<uint64_t, uint64_t>> named_bytes(const BankReads& reads, uint64_t start,
                                                         uint64_t size) {
  const auto end_of = [](const auto& read) { return uint64_t{read[0]} + read[1]; };
  const auto first = std::ranges::upper_bound(reads.direct, start, {}, end_of);
  const auto after = std::ranges::lower_bound(reads.direct, start + size, {},
                                              [](const auto& read) { return uint64_t{read[0]}; });
  if (first >= after) return std::nullopt;
  return std::pair(std::max<uint64_t>((*first)[0], start) - start,
                   std::min(end_of(*(after - 1)), start + size) - start);
}

}  // namespace

Bytes value_of(const Run& run, Id bank, const run::ConstantSymbol& symbol) {
  return bank == kNoId ? Bytes()
                       : run.constant_banks[bank].bytes.subspan(symbol.offset, symbol.size);
}

bool is_all_zeros(Bytes bytes) {
  return std::ranges::all_of(bytes, [](std::byte one) { return one == std::byte{0}; });
}

Constants::Constants(const Run& run) : run_(run), kernels_(run.kernels.size()) {
  std::vector<ByAddress> symbols(run.processes.size());
  const Timeline& timeline = *run.timeline;
  for (size_t i = 0; i < timeline.steps.size(); ++i) {
    const Timeline::Step& step = timeline.steps[i];
    ByAddress& own = symbols[step.process];
    if (step.kind == Timeline::Kind::allocation) {
      const run::Allocation& made = run.allocations[step.index];
      if (made.kind == AllocationKind::symbol) own[made.address] = made.id;
    } else if (step.kind == Timeline::Kind::free) {
      const run::Free& free = timeline.frees[step.index];
      const auto freed = own.find(free.address);
      if (freed != own.end() && freed->second == free.allocation) own.erase(freed);
    } else if (!own.empty()) {
      const CallFacts call = facts_of(run, step);
      if (call.launch != nullptr && call.stream != kNoId) note_launch(own, *call.launch);
      if (const auto write = sides_of(timeline, step).written) {
        note_write(own, *write, i, call.stream != kNoId);
      }
    }
  }
  for (size_t id = 0; id < kernels_.size(); ++id) {
    const run::Module& module = run.modules[run.kernels[id].module];
    for (ConstantRead& read : kernels_[id].reads) {
      Variable& known = variables_[read.allocation];
      known.is_read_as_constant = true;
      read.is_filled =
          known.first_write != kNever || known.is_exposed ||
          !is_all_zeros(value_of(run, kernels_[id].first_bank, module.constants[read.symbol]));
    }
  }
}

Constants::Variable Constants::variable(Id allocation) const {
  const auto known = variables_.find(allocation);
  return known != variables_.end() ? known->second : Variable{};
}

void Constants::note_write(const ByAddress& symbols, const Access& write, size_t step, bool runs) {
  auto symbol = symbols.upper_bound(write.start);
  if (symbol != symbols.begin()) --symbol;
  for (; symbol != symbols.end() && symbol->first < write.start + write.span; ++symbol) {
    if (symbol->first + run_.allocations[symbol->second].size <= write.start) continue;
    Variable& known = variables_[symbol->second];
    if (runs) known.first_write = std::min(known.first_write, step);
    known.is_exposed |= !runs;
  }
}

void Constants::note_launch(const ByAddress& symbols, const run_file::Launch& launch) {
  for (const run_file::Pointer& pointer : launch.params().pointers) {
    if (run_.allocations[pointer.allocation].kind == AllocationKind::symbol) {
      variables_[pointer.allocation].is_exposed = true;
    }
  }
  Kernel& kernel = kernels_[launch.kernel];
  if (!kernel.has_run) {
    kernel = {true, kNoId, kNoId, find_reads(symbols, run_.kernels[launch.kernel])};
  }
  if (launch.constants == kNoId || launch.constants == kernel.latest_bank) return;
  kernel.latest_bank = launch.constants;
  if (kernel.first_bank == kNoId) kernel.first_bank = launch.constants;
  for (const ConstantRead& read : kernel.reads) {
    Variable& known = variables_[read.allocation];
    if (known.first_write != kNever || known.is_exposed) continue;
    const run::ConstantSymbol& symbol = run_.module_of(launch).constants[read.symbol];
    known.is_exposed = !std::ranges::equal(value_of(run_, kernel.first_bank, symbol),
                                           value_of(run_, launch.constants, symbol));
  }
}

std::vector<ConstantRead> Constants::find_reads(const ByAddress& symbols,
                                                const run::Kernel& kernel) const {
  const run::Module& module = run_.modules[kernel.module];
  std::vector<ConstantRead> found;
  if (kernel.constants != ConstantUse::read || !module.constants_address) return found;
  const BankReads* reads =
      kernel.banks && kernel.banks->constant_reads ? &*kernel.banks->constant_reads : nullptr;
  for (uint32_t i = 0; i < module.constants.size(); ++i) {
    const run::ConstantSymbol& symbol = module.constants[i];
    const uint64_t address = *module.constants_address + symbol.offset;
    const auto placed = symbols.find(address);
    if (placed == symbols.end() || symbol.size == 0) continue;
    const bool is_told = reads != nullptr && symbol.bank_offset;
    if (const auto named =
            is_told ? named_bytes(*reads, *symbol.bank_offset, symbol.size) : std::nullopt) {
      found.push_back({i, placed->second, address + named->first, named->second - named->first});
    } else if (!is_told || reads->indirect == 1 ||
               (reads->indirect != 0 && reads->indirect < symbol.size)) {
      found.push_back({i, placed->second, address, symbol.size, true});
    }
  }
  return found;
}

}  // namespace cudatap::ordering
