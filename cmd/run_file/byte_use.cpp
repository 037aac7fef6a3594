#include "cmd/run_file/byte_use.h"

namespace cudatap::run_file {
namespace {

bool overlaps(std::span<const ByteRange> ranges, uint32_t at, uint32_t size) {
  const auto range = std::ranges::upper_bound(ranges, at, {}, &ByteRange::end);
  return range != ranges.end() && range->begin < at + size;
}

}  // namespace

ByteUse VariableUse::of(uint32_t at) const {
  at += place.offset;
  if (overlaps(unused_slots, at, 1)) return {ByteUse::Way::unused_slot};
  if (reads == nullptr) return {};
  const auto direct = std::ranges::upper_bound(reads->direct, at, {},
                                               [](const auto& read) { return read[0] + read[1]; });
  if (direct != reads->direct.end() && (*direct)[0] <= at) {
    return {ByteUse::Way::direct, (*direct)[2]};
  }
  const bool may_be_reached =
      reads->indirect != 0 && reads->indirect <= place.size && !overlaps(never_indexed, at, 1);
  return may_be_reached ? ByteUse{ByteUse::Way::indirect, reads->indirect}
                        : ByteUse{ByteUse::Way::never};
}

ParameterUse::ParameterUse(const run::Kernel& kernel)
    : reads_(kernel.banks && kernel.banks->parameter_reads ? &*kernel.banks->parameter_reads
                                                           : nullptr),
      structs_(known_structs_of(kernel)) {
  if (reads_ == nullptr || !kernel.params) return;
  if (structs_.size() == 1 && structs_[0].indexed().end != 0) {
    never_indexed_ = {{0, structs_[0].indexed().begin}, {structs_[0].indexed().end, UINT32_MAX}};
  } else if (indexes_only_whole_members(kernel)) {
    for (const auto& [offset, size, width] : reads_->direct) {
      never_indexed_.push_back({offset - offset % kAddressSize,
                                (offset + size + kAddressSize - 1) / kAddressSize * kAddressSize});
    }
  }
  for (const run::Parameter& parameter : *kernel.params) {
    const VariableUse use = of(parameter);
    for (uint32_t at = parameter.offset; at < parameter.offset + parameter.size; ++at) {
      if (use.of(at - parameter.offset).is_read()) continue;
      if (never_read_.empty() || never_read_.back().end != at) never_read_.push_back({at, at});
      ++never_read_.back().end;
    }
  }
}

void ParameterUse::find_unused_slots(const Launch& launch, std::vector<ByteRange>& unused) const {
  unused.clear();
  for (const KnownStruct& known : structs_) add_unused_slots(known, launch, unused);
}

bool points_to_constants(const Run& run, const Launch& launch, const Bank& bank) {
  return std::ranges::any_of(bank.pointers, [&](const Pointer& pointer) {
    const run::Allocation& target = run.allocations[pointer.allocation];
    return target.kind == AllocationKind::symbol &&
           std::ranges::count(run.module_of(launch).constants, target.name,
                              &run::ConstantSymbol::name) != 0;
  });
}

void mark_unread_pointers(Run& run) {
  const std::vector<ParameterUse> uses(run.kernels.begin(), run.kernels.end());
  std::vector<ByteRange> unused;
  for (const Launch& launch : run.launches) {
    const ParameterUse& use = uses[launch.kernel];
    if (use.never_read().empty() && !use.has_known_structs()) continue;
    use.find_unused_slots(launch, unused);
    for (const Pointer& pointer : launch.params().pointers) {
      // The run's own arena holds it.
      const_cast<Pointer&>(pointer).unread = overlaps(use.never_read(), pointer.at, kAddressSize) ||
                                             overlaps(unused, pointer.at, kAddressSize);
    }
  }
}

}  // namespace cudatap::run_file
