#include "interposer/capture/launch_limits.h"

#include "common/format/limits.h"

namespace cudatap {
namespace {

constexpr std::pair<Limit, CUdevice_attribute> kOfDevice[] = {
    {Limit::grid_x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
    {Limit::grid_y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y},
    {Limit::grid_z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z},
    {Limit::block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
    {Limit::block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
    {Limit::block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
    {Limit::threads, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {Limit::registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    {Limit::shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    {Limit::multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT}};

constexpr std::pair<Limit, CUfunction_attribute> kOfKernel[] = {
    {Limit::kernel_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    {Limit::kernel_registers, CU_FUNC_ATTRIBUTE_NUM_REGS},
    {Limit::kernel_static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
    {Limit::kernel_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
    {Limit::kernel_needs_cluster, CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET},
    {Limit::kernel_large_clusters, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED}};

bool may_be_for_a_limit(CUresult result) {
  return result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
         result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ||
         result == CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

// These depend on the launch's own sizes.
void add_occupancy(CUfunction function, const LaunchRequest& request, CUresult result,
                   LimitValues& values) {
  int count = 0;
  if (result == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
    const DriverFunction<PFN_cuOccupancyMaxActiveBlocksPerMultiprocessor_v6050> resident_blocks(
        "cuOccupancyMaxActiveBlocksPerMultiprocessor");
    const auto threads = static_cast<int>(request.block[0] * request.block[1] * request.block[2]);
    if (resident_blocks.ok(&count, function, threads, request.shared)) {
      values[Limit::kernel_resident_blocks] = count;
    }
  } else if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE) {
    const DriverFunction<PFN_cuOccupancyMaxPotentialClusterSize_v11070> cluster_blocks(
        "cuOccupancyMaxPotentialClusterSize");
    CUlaunchConfig config = request.config();
    config.numAttrs = 0;
    if (cluster_blocks.ok(&count, function, &config)) values[Limit::kernel_cluster_blocks] = count;
  }
}

}  // namespace

void record_limits(Recorder& recorder, const LaunchRequest& request, uint64_t number,
                   CUresult result) {
  if (!may_be_for_a_limit(result)) return;
  const LaunchTarget target = recorder.launch_targets.find(request.function, request.stream);
  if (!target.kernel.selected || target.stream.context.handle == nullptr) return;
  const Driver& driver = recorder.driver;
  const ContextScope in_context(driver, target.stream.context.handle);
  const RelaxedCaptureScope relaxed(driver);
  CUdevice device = 0;
  if (!driver.context_device.ok(&device)) return;
  LimitValues values = LimitValues::unknown();
  int value = 0;
  for (const auto& [limit, attribute] : kOfDevice) {
    if (driver.device_attribute.ok(&value, attribute, device)) values[limit] = value;
  }
  if (CUfunction function = target.kernel.function) {
    for (const auto& [limit, attribute] : kOfKernel) {
      if (driver.function_attribute.ok(&value, attribute, function)) values[limit] = value;
    }
    add_occupancy(function, request, result, values);
  }
  recorder.calls.append(segment::Limits{number, target.thread, values});
}

}  // namespace cudatap
