#include "cmd/replay_gpu/loaded_kernel.h"

#include <thread>

#include "common/base/error.h"
#include "common/driver/result_name.h"
#include "common/format/results.h"

namespace cudatap::replay {

LoadedKernel::LoadedKernel(Gpu& gpu, const Plan& plan)
    : driver_(gpu.driver()), stream_(gpu.stream()), plan_(plan) {
  raise_limit(CU_LIMIT_STACK_SIZE, plan.saved->stack_size);
  raise_limit(CU_LIMIT_MALLOC_HEAP_SIZE, plan.saved->heap_size);
  CUDATAP_CALL(driver_, cuModuleLoadData, &module_, plan.cubin.data());
  CUDATAP_CALL(driver_, cuModuleGetFunction, &function_, module_, plan.kernel.c_str());
  set_attributes();
  CUDATAP_CALL(driver_, cuEventCreate, &start_, CU_EVENT_DEFAULT);
  CUDATAP_CALL(driver_, cuEventCreate, &end_, CU_EVENT_DEFAULT);
}

LoadedKernel::~LoadedKernel() {
  for (CUevent event : {start_, end_}) CUDATAP_ATTEMPT(driver_, cuEventDestroy_v2, event);
  CUDATAP_ATTEMPT(driver_, cuModuleUnload, module_);
}

void LoadedKernel::raise_limit(CUlimit limit, size_t wanted) const {
  size_t present = 0;
  CUDATAP_CALL(driver_, cuCtxGetLimit, &present, limit);
  if (present < wanted) CUDATAP_CALL(driver_, cuCtxSetLimit, limit, wanted);
}

// Other code may have its own cluster size compiled in, or more static shared memory. What the
// driver refuses here and the launch needs, it refuses there too.
void LoadedKernel::set_attributes() const {
  for (const run::FunctionAttribute& attribute : plan_.saved->function_attributes) {
    if (attribute.id >= CU_FUNC_ATTRIBUTE_MAX) continue;
    const auto id = static_cast<CUfunction_attribute>(attribute.id);
    int present = 0;
    if (CUDATAP_ATTEMPT(driver_, cuFuncGetAttribute, &present, id, function_) != CUDA_SUCCESS)
      continue;
    const int wanted = id == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                           ? std::max(present, static_cast<int>(plan_.shared))
                           : attribute.value;
    if (wanted != present) CUDATAP_ATTEMPT(driver_, cuFuncSetAttribute, function_, id, wanted);
  }
}

void LoadedKernel::write_constants() const {
  for (const VariableValue& constant : plan_.constants) {
    CUdeviceptr address = 0;
    size_t size = 0;
    CUDATAP_CALL(driver_, cuModuleGetGlobal_v2, &address, &size, module_, constant.name.c_str());
    CUDATAP_CALL(driver_, cuMemcpyHtoD_v2, address, constant.bytes.data(),
                 std::min(size, constant.bytes.size()));
  }
}

CUresult LoadedKernel::launch() const {
  std::vector<CUlaunchAttribute> attributes;
  if (const std::optional<run::Dimensions>& cluster = plan_.cluster) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                          .value = {.clusterDim = {(*cluster)[0], (*cluster)[1], (*cluster)[2]}}});
  }
  if (plan_.is_cooperative) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
  }
  ByteBuffer params = plan_.params;
  std::vector<void*> slots;
  slots.reserve(plan_.layout.size());
  for (const run::Parameter& parameter : plan_.layout) {
    slots.push_back(params.data() + parameter.offset);
  }
  const auto& [grid, block] = std::tie(plan_.grid, plan_.block);
  const CUlaunchConfig config{
      grid[0],  grid[1],      grid[2], block[0],          block[1],
      block[2], plan_.shared, stream_, attributes.data(), static_cast<unsigned>(attributes.size())};
  return CUDATAP_ATTEMPT(driver_, cuLaunchKernelEx, &config, function_, slots.data(), nullptr);
}

run::Result LoadedKernel::await_end(std::optional<std::chrono::nanoseconds> limit) const {
  const auto start = std::chrono::steady_clock::now();
  while (limit && CUDATAP_ATTEMPT(driver_, cuStreamQuery, stream_) == CUDA_ERROR_NOT_READY) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > *limit) return std::nullopt;
    std::this_thread::sleep_for(waited / 16);
  }
  return CUDATAP_ATTEMPT(driver_, cuStreamSynchronize, stream_);
}

KernelRun LoadedKernel::run(std::optional<std::chrono::nanoseconds> limit) const {
  write_constants();
  CUDATAP_CALL(driver_, cuEventRecord, start_, stream_);
  const CUresult accepted = launch();
  if (ends_context(accepted)) return {accepted};
  if (accepted != CUDA_SUCCESS)
    throw Error("the driver rejects the launch: " + result_name(accepted));
  CUDATAP_ATTEMPT(driver_, cuEventRecord, end_, stream_);
  const run::Result result = await_end(limit);
  float milliseconds = 0;
  if (result == CUDA_SUCCESS) {
    // Drivers before CUDA 12.8 have only the first version, which cuda.h no longer declares.
    driver_.call<CUresult(float*, CUevent, CUevent)>("cuEventElapsedTime", &milliseconds, start_,
                                                     end_);
  }
  return {result, milliseconds * 1e3};
}

}  // namespace cudatap::replay
