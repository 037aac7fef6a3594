#include "cmd/replay_gpu/sanitizer_bounds.h"

#include <nvtx3/nvToolsExtMem.h>

#include <algorithm>
#include <map>

#include "cmd/replay_plan/address_ranges.h"

namespace cudatap::replay {
namespace {

nvtxDomainHandle_t bounds_domain() {
  static nvtxDomainHandle_t domain = nvtxDomainCreateA("cudatap");
  return domain;
}

nvtxMemVirtualRangeDesc_t described(uint64_t address, uint64_t size) {
  return {size, reinterpret_cast<const void*>(address)};
}

// Their sizes, by their addresses. Other code may use any of the variables.
std::map<uint64_t, uint64_t> buffers_in_bounds(const run::SavedLaunch& saved) {
  std::map<uint64_t, uint64_t> buffers;
  for (const run::ReachedBuffer& buffer : saved.buffers)
    buffers.emplace(buffer.address, buffer.size);
  for (const run::SavedVariable& variable : saved.variables) {
    if (variable.size != 0) buffers.emplace(variable.address, variable.size);
  }
  return buffers;
}

}  // namespace

SanitizerBounds::SanitizerBounds(const run::SavedLaunch& saved) {
  const std::map<uint64_t, uint64_t> buffers = buffers_in_bounds(saved);
  for (const Range& range : pages_of(saved.pieces)) {
    const nvtxMemVirtualRangeDesc_t pages = described(range.address, range.size);
    const nvtxMemHeapDesc_t heap{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                 .structSize = sizeof(nvtxMemHeapDesc_t),
                                 .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                 .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                 .typeSpecificDescSize = sizeof pages,
                                 .typeSpecificDesc = &pages};
    heaps_.push_back(nvtxMemHeapRegister(bounds_domain(), &heap));
    std::vector<nvtxMemVirtualRangeDesc_t> regions;
    for (auto next = buffers.lower_bound(range.address);
         next != buffers.end() && next->first < range.end(); ++next) {
      regions.push_back(described(next->first, next->second));
    }
    const nvtxMemRegionsRegisterBatch_t batch{.extCompatID = NVTX_EXT_COMPATID_MEM,
                                              .structSize = sizeof(nvtxMemRegionsRegisterBatch_t),
                                              .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                              .heap = heaps_.back(),
                                              .regionCount = regions.size(),
                                              .regionDescElementSize = sizeof pages,
                                              .regionDescElements = regions.data()};
    if (!regions.empty()) nvtxMemRegionsRegister(bounds_domain(), &batch);
  }
}

SanitizerBounds::~SanitizerBounds() {
  for (nvtxMemHeapHandle_t heap : heaps_) nvtxMemHeapUnregister(bounds_domain(), heap);
}

}  // namespace cudatap::replay
