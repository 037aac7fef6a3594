#include "interposer/graphs/node_work.h"

namespace cudatap {
namespace {

uint64_t start_of_side(CUmemorytype type, const void* host, CUdeviceptr device, uint64_t offset) {
  if (type == CU_MEMORYTYPE_ARRAY) return 0;
  return (type == CU_MEMORYTYPE_HOST ? address_of(host) : device) + offset;
}

}  // namespace

std::vector<CUlaunchAttribute> KernelSetting::node_attributes() const {
  std::vector<CUlaunchAttribute> all = attributes;
  if (api == LaunchApi::cooperative) {
    all.emplace_back().id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    all.back().value.cooperative = 1;
  }
  return all;
}

std::array<uint64_t, 2> Transfer::addresses() const {
  if (const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&params)) return {fill->dst, 0};
  const auto& c = std::get<CUDA_MEMCPY3D>(params);
  return {start_of_side(c.dstMemoryType, c.dstHost, c.dstDevice,
                        (c.dstZ * c.dstHeight + c.dstY) * c.dstPitch + c.dstXInBytes),
          start_of_side(c.srcMemoryType, c.srcHost, c.srcDevice,
                        (c.srcZ * c.srcHeight + c.srcY) * c.srcPitch + c.srcXInBytes)};
}

AddressRange Transfer::written() const {
  if (const auto* fill = std::get_if<CUDA_MEMSET_NODE_PARAMS>(&params)) {
    return {fill->dst, (fill->height - 1) * fill->pitch + fill->width * fill->elementSize};
  }
  const auto& c = std::get<CUDA_MEMCPY3D>(params);
  if (c.dstMemoryType == CU_MEMORYTYPE_ARRAY) return {};
  return {addresses()[0],
          ((c.Depth - 1) * c.dstHeight + c.Height - 1) * c.dstPitch + c.WidthInBytes};
}

}  // namespace cudatap
