#include "cmd/capturing/live_memory.h"

#include <algorithm>

namespace cudatap::capturing {
namespace {

// A page that several tensors share is cut into these, so that a change to one stores little.
constexpr uint64_t kSmallPiece = uint64_t{256} << 10;
// PyTorch gives a workspace back before the launch that uses it. But a stale word leads into free
// blocks just as well, and those may be most of the GPU's memory.
constexpr uint64_t kLargestFreeBlock = uint64_t{256} << 20;

using RegionsByStart = std::map<uint64_t, Region>;

// An address that is handed out again shows that what was there has gone.
void put_over(RegionsByStart& regions, const Region& region) {
  if (region.size() == 0) return;
  auto old = regions.lower_bound(region.start);
  if (old != regions.begin() && std::prev(old)->second.end > region.start) --old;
  while (old != regions.end() && old->first < region.end) old = regions.erase(old);
  regions.emplace(region.start, region);
}

// Neighbouring mappings are one buffer.
void put_mapped(RegionsByStart& regions, const Region& reserved,
                const std::map<uint64_t, uint64_t>& mappings) {
  Region stretch{.kind = reserved.kind};
  for (auto next = mappings.lower_bound(reserved.start);
       next != mappings.end() && next->first < reserved.end; ++next) {
    if (next->first != stretch.end) {
      put_over(regions, stretch);
      stretch.start = next->first;
    }
    stretch.end = next->second;
  }
  put_over(regions, stretch);
}

auto first_ending_after(const std::vector<Region>& regions, uint64_t address) {
  return std::ranges::upper_bound(regions, address, {}, &Region::end);
}

const Region* holder_of(const std::vector<Region>& regions, uint64_t address) {
  const auto found = first_ending_after(regions, address);
  return found != regions.end() && found->start <= address ? &*found : nullptr;
}

}  // namespace

LiveMemory::LiveMemory(const std::vector<run::Allocation>& allocations,
                       const std::map<uint64_t, uint64_t>& mappings, bool is_for_node) {
  RegionsByStart regions;
  RegionsByStart tensors;
  for (const run::Allocation& allocation : allocations) {
    const uint64_t start = allocation.device_address.value_or(allocation.address);
    const Region region{start, start + allocation.size, allocation.kind};
    if (region.kind == AllocationKind::reserved) {
      put_mapped(regions, region, mappings);
    } else if (region.kind != AllocationKind::tensor) {
      put_over(regions, region);
    } else if (!is_for_node) {
      put_over(tensors, region);
    }
  }
  for (const auto& [start, region] : regions) regions_.push_back(region);
  for (const auto& [start, tensor] : tensors) {
    const Region* segment = holder_of(regions_, start);
    if (segment != nullptr && tensor.end <= segment->end) {
      tensors_.push_back({start, tensor.end, segment->kind});
    }
  }
  if (regions_.empty()) return;
  lowest_ = regions_.front().start;
  span_ = regions_.back().end - lowest_;
}

Region LiveMemory::between_tensors(const Region& segment, uint64_t address) const {
  Region block = segment;
  const auto next = first_ending_after(tensors_, address);
  if (next != tensors_.end()) block.end = std::min(block.end, next->start);
  if (next != tensors_.begin()) block.start = std::max(block.start, std::prev(next)->end);
  // A segment with no tensor cannot be told from any other allocation.
  if (block == segment || block.size() <= kLargestFreeBlock) return block;
  const uint64_t part = address - (address - block.start) % (kLargestFreeBlock / 2);
  return {part, std::min(block.end, part + kLargestFreeBlock), block.kind};
}

std::optional<Region> LiveMemory::buffer_at(uint64_t address) const {
  for (const uint64_t inside : {address, address - 1}) {
    if (const Region* tensor = holder_of(tensors_, inside)) return *tensor;
    if (const Region* region = holder_of(regions_, inside)) return between_tensors(*region, inside);
  }
  return std::nullopt;
}

std::optional<Region> LiveMemory::buffer_ending_at(uint64_t address) const {
  const Region* buffer = holder_of(tensors_, address - 1);
  if (buffer == nullptr) {
    buffer = holder_of(regions_, address - 1);
    if (buffer == nullptr || has_tensor_edge_within(buffer->start, buffer->end))
      return std::nullopt;
  }
  return buffer->end == address ? std::optional(*buffer) : std::nullopt;
}

bool LiveMemory::has_tensor_edge_within(uint64_t start, uint64_t end) const {
  const auto tensor = first_ending_after(tensors_, start);
  return tensor != tensors_.end() && tensor->start < end &&
         (tensor->start > start || tensor->end < end);
}

std::vector<Region> LiveMemory::pieces_over(uint64_t start, uint64_t end) const {
  std::vector<Region> pieces;
  for (auto region = first_ending_after(regions_, start);
       region != regions_.end() && region->start < end; ++region) {
    for (uint64_t at = std::max(start, region->start); at < std::min(end, region->end);) {
      const uint64_t page = at / run::kGpuPage * run::kGpuPage;
      const uint64_t size =
          has_tensor_edge_within(page, page + run::kGpuPage) ? kSmallPiece : run::kGpuPage;
      const uint64_t cell = at / size * size;
      at = std::min(cell + size, region->end);
      pieces.push_back({std::max(cell, region->start), at, region->kind});
    }
  }
  return pieces;
}

}  // namespace cudatap::capturing
