// The driver's functions that the library calls for itself. They do not pass through the hooks.
#pragma once

#include <cstdint>

#include "interposer/driver/newer_cuda.h"

namespace cudatap {

// The handle of libcuda.so.1, or null while the program has not loaded it.
void* loaded_driver();

// One that an old driver lacks answers CUDA_ERROR_NOT_SUPPORTED.
template <class Pointer>
class DriverFunction;

void* find_in_driver(const char* name);

template <class... Arguments>
class DriverFunction<CUresult (*)(Arguments...)> {
 public:
  explicit DriverFunction(const char* name)
      : function_(reinterpret_cast<CUresult (*)(Arguments...)>(find_in_driver(name))) {}
  CUresult operator()(Arguments... arguments) const {
    return function_ != nullptr ? function_(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
  }
  bool exists() const { return function_ != nullptr; }
  // Calls it, and tells whether it succeeded.
  bool ok(Arguments... arguments) const { return (*this)(arguments...) == CUDA_SUCCESS; }

 private:
  CUresult (*function_)(Arguments...);
};

// Construct it once the driver is loaded. A part that alone needs further functions derives from
// it.
struct Driver {
  template <class Pointer>
  using F = DriverFunction<Pointer>;

  F<PFN_cuDriverGetVersion_v2020> version{"cuDriverGetVersion"};
  F<PFN_cuDeviceGetName_v2000> device_name{"cuDeviceGetName"};
  F<PFN_cuDeviceGetAttribute_v2000> device_attribute{"cuDeviceGetAttribute"};

  F<PFN_cuCtxGetCurrent_v4000> current_context{"cuCtxGetCurrent"};
  F<PFN_cuCtxPushCurrent_v4000> push_context{"cuCtxPushCurrent_v2"};
  F<PFN_cuCtxPopCurrent_v4000> pop_context{"cuCtxPopCurrent_v2"};
  F<PFN_cuCtxGetDevice_v2000> context_device{"cuCtxGetDevice"};
  F<PFN_cuCtxGetLimit_v3010> get_limit{"cuCtxGetLimit"};
  F<PFN_cuCtxFromGreenCtx_v12040> green_context{"cuCtxFromGreenCtx"};
  F<PFN_cuDevicePrimaryCtxGetState_v7000> primary_context_state{"cuDevicePrimaryCtxGetState"};

  F<PFN_cuStreamCreate_v2000> create_stream{"cuStreamCreate"};
  F<PFN_cuStreamQuery_v2000> query_stream{"cuStreamQuery"};
  F<PFN_cuStreamWaitEvent_v3020> wait_event{"cuStreamWaitEvent"};
  F<PFN_cuStreamGetCtx_v9020> stream_context{"cuStreamGetCtx"};
  F<PFN_cuStreamGetFlags_v5050> stream_flags{"cuStreamGetFlags"};
  F<PFN_cuStreamIsCapturing_v10000> stream_is_capturing{"cuStreamIsCapturing"};
  F<PFN_cuStreamWriteValue32_v11070> stream_write_value{"cuStreamWriteValue32_v2"};
  F<PFN_cuThreadExchangeStreamCaptureMode_v10010> exchange_capture_mode{
      "cuThreadExchangeStreamCaptureMode"};

  F<PFN_cuEventCreate_v2000> create_event{"cuEventCreate"};
  F<PFN_cuEventDestroy_v4000> destroy_event{"cuEventDestroy_v2"};
  F<PFN_cuEventRecord_v2000> record_event{"cuEventRecord"};

  F<PFN_cuLaunchKernel_v4000> launch{"cuLaunchKernel"};
  F<PFN_cuLaunchKernelEx_v11060> launch_ex{"cuLaunchKernelEx"};
  F<PFN_cuModuleLoadData_v2000> load_module{"cuModuleLoadData"};
  F<PFN_cuModuleGetFunction_v2000> module_function{"cuModuleGetFunction"};
  F<PFN_cuLibraryGetGlobal_v12000> library_global{"cuLibraryGetGlobal"};
  F<PFN_cuLibraryGetManaged_v12000> library_managed{"cuLibraryGetManaged"};
  F<PFN_cuLibraryGetKernelCount_v12040> library_kernel_count{"cuLibraryGetKernelCount"};
  F<PFN_cuKernelGetName_v12030> kernel_name{"cuKernelGetName"};
  F<PFN_cuKernelGetFunction_v12000> kernel_function{"cuKernelGetFunction"};
  F<PFN_cuKernelGetParamInfo_v12040> kernel_parameter{"cuKernelGetParamInfo"};
  F<PFN_cuFuncGetName_v12030> function_name{"cuFuncGetName"};
  F<PFN_cuFuncGetAttribute_v2020> function_attribute{"cuFuncGetAttribute"};
  F<PFN_cuFuncGetModule_v11000> function_module{"cuFuncGetModule"};
  F<PFN_cuFuncGetParamInfo_v12040> function_parameter{"cuFuncGetParamInfo"};
  F<PFN_cuModuleGetGlobal_v3020> module_global{"cuModuleGetGlobal_v2"};
  F<PFN_cuModuleGetLoadingMode_v11070> module_loading_mode{"cuModuleGetLoadingMode"};

  F<PFN_cuMemAlloc_v3020> allocate{"cuMemAlloc_v2"};
  F<PFN_cuPointerGetAttribute_v4000> pointer_attribute{"cuPointerGetAttribute"};
  F<PFN_cuMemHostRegister_v6050> host_register{"cuMemHostRegister_v2"};
  F<PFN_cuMemHostGetDevicePointer_v3020> host_device_pointer{"cuMemHostGetDevicePointer_v2"};
  F<PFN_cuMemcpyDtoHAsync_v3020> copy_to_host_async{"cuMemcpyDtoHAsync_v2"};
  F<PFN_cuMemGetAddressRange_v3020> address_range{"cuMemGetAddressRange_v2"};

  // The bytes from `address` to the end of its allocation, or 0 if the driver cannot tell.
  size_t extent_from(CUdeviceptr address) const;
};

// Makes `context` current for a scope, unless it is already.
class ContextScope {
 public:
  ContextScope(const Driver& driver, CUcontext context);
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

 private:
  const Driver& driver_;
  bool pushed_ = false;
};

// While any thread captures a stream in global mode, a call that the driver deems unsafe would
// invalidate that capture. In this scope the thread's calls do not.
class RelaxedCaptureScope {
 public:
  explicit RelaxedCaptureScope(const Driver& driver)
      : driver_(driver), exchanged_(driver.exchange_capture_mode.ok(&mode_)) {}
  ~RelaxedCaptureScope() {
    if (exchanged_) driver_.exchange_capture_mode(&mode_);
  }
  RelaxedCaptureScope(const RelaxedCaptureScope&) = delete;
  RelaxedCaptureScope& operator=(const RelaxedCaptureScope&) = delete;

 private:
  const Driver& driver_;
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  bool exchanged_;
};

// Whether CUDA_LAUNCH_BLOCKING makes a launch call wait for its kernel.
bool launches_block();

// A handle or a host address as the integer that records hold.
inline uint64_t address_of(const void* pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

}  // namespace cudatap
