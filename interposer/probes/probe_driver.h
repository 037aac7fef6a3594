// The driver's functions with which the library loads and launches patched kernels.
#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "common/base/error.h"
#include "interposer/driver/driver.h"

namespace cudatap {

struct ProbeDriver : Driver {
  F<PFN_cuGetErrorName_v6000> error_name{"cuGetErrorName"};
  F<PFN_cuModuleLoadData_v2000> load_module{"cuModuleLoadData"};
  F<PFN_cuModuleUnload_v2000> unload_module{"cuModuleUnload"};
  F<PFN_cuModuleGetFunction_v2000> module_function{"cuModuleGetFunction"};
  F<PFN_cuFuncSetAttribute_v9000> set_attribute{"cuFuncSetAttribute"};
  F<PFN_cuFuncSetCacheConfig_v3000> set_cache{"cuFuncSetCacheConfig"};
  F<PFN_cuLaunchKernel_v4000> launch{"cuLaunchKernel"};
  F<PFN_cuLaunchKernelEx_v11060> launch_ex{"cuLaunchKernelEx"};
  F<PFN_cuLaunchCooperativeKernel_v9000> launch_cooperative{"cuLaunchCooperativeKernel"};
  F<PFN_cuCtxGetLimit_v3010> get_limit{"cuCtxGetLimit"};
  F<PFN_cuCtxSetLimit_v3010> set_limit{"cuCtxSetLimit"};

  F<PFN_cuLinkCreate_v6050> create_link{"cuLinkCreate_v2"};
  F<PFN_cuLinkAddData_v6050> add_to_link{"cuLinkAddData_v2"};
  F<PFN_cuLinkComplete_v5050> complete_link{"cuLinkComplete"};
  F<PFN_cuLinkDestroy_v5050> destroy_link{"cuLinkDestroy"};

  F<PFN_cuMemAlloc_v3020> allocate{"cuMemAlloc_v2"};
  F<PFN_cuMemsetD8Async_v3020> fill{"cuMemsetD8Async"};
  F<PFN_cuMemcpyDtoDAsync_v3020> copy_on_device{"cuMemcpyDtoDAsync_v2"};
  F<PFN_cuMemcpyHtoDAsync_v3020> upload{"cuMemcpyHtoDAsync_v2"};
  F<PFN_cuPointerGetAttribute_v4000> pointer_attribute{"cuPointerGetAttribute"};

  F<PFN_cuStreamCreate_v2000> create_stream{"cuStreamCreate"};
  F<PFN_cuStreamQuery_v2000> query_stream{"cuStreamQuery"};
  F<PFN_cuStreamWaitEvent_v3020> wait_event{"cuStreamWaitEvent"};
  F<PFN_cuEventCreate_v2000> create_event{"cuEventCreate"};
  F<PFN_cuEventDestroy_v4000> destroy_event{"cuEventDestroy_v2"};
  F<PFN_cuEventRecord_v2000> record_event{"cuEventRecord"};
  F<PFN_cuEventQuery_v2000> query_event{"cuEventQuery"};
  F<PFN_cuCtxRecordEvent_v12050> record_context{"cuCtxRecordEvent"};

  // "the driver could not WHAT: CUDA_ERROR_OUT_OF_MEMORY"
  std::string failure(CUresult result, const char* what) const {
    const char* name = nullptr;
    error_name(result, &name);
    return std::string("the driver could not ") + what + ": " +
           (name != nullptr ? name : "error " + std::to_string(result));
  }
  void require(CUresult result, const char* what) const {
    if (result != CUDA_SUCCESS) throw Error(failure(result, what));
  }
};

// What runs on the GPU may be waiting for the thread that waits for it, so every wait has an end.
inline constexpr std::chrono::seconds kLongestWaitForGpu{10};

template <class IsDone>
bool comes_in_time(const IsDone& is_done, std::chrono::milliseconds longest = kLongestWaitForGpu) {
  const auto start = std::chrono::steady_clock::now();
  while (!is_done()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > longest) return false;
    std::this_thread::sleep_for(waited / 16);
  }
  return true;
}

}  // namespace cudatap
