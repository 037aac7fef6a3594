#include "cmd/capturing/process_memory.h"

#include "common/format/control.h"

namespace cudatap::capturing {

ProcessMemory::ProcessMemory(const std::string& folder, uint32_t process)
    : calls_(calls_prefix(folder, process)),
      allocations_({[this](run::Allocation& allocation) {
                      allocation.id = next_id_++;
                      live_.emplace(allocation.id, allocation);
                    },
                    [this](const run::Free& free) {
                      if (free.allocation && free.result == 0) live_.erase(*free.allocation);
                    }}) {}

LiveMemory ProcessMemory::now(const std::vector<run::SavedVariable>& variables, bool is_for_node) {
  for (; std::optional<SegmentRecord> record = calls_.peek(); calls_.pop()) {
    if (follow_allocations(*record, allocations_) || record->type != segment::Type::map_change) {
      continue;
    }
    const auto change = record->content.next<segment::MapChange>();
    const uint64_t end = change.address + change.size;
    if (end < change.address) continue;
    mappings_.erase(mappings_.lower_bound(change.address), mappings_.lower_bound(end));
    if (change.mapped != 0) mappings_.emplace(change.address, end);
  }
  std::vector<run::Allocation> all;
  all.reserve(live_.size() + variables.size());
  for (const auto& [id, allocation] : live_) all.push_back(allocation);
  for (const run::SavedVariable& variable : variables) {
    all.push_back(
        {.kind = AllocationKind::symbol, .address = variable.address, .size = variable.size});
  }
  return {all, mappings_, is_for_node};
}

}  // namespace cudatap::capturing
