// The driver's functions with which the library loads and launches patched kernels.
#pragma once

#include "interposer/capture/wait_driver.h"

namespace cudatap {

struct ProbeDriver : WaitDriver {
  F<PFN_cuModuleUnload_v2000> unload_module{"cuModuleUnload"};
  F<PFN_cuFuncSetAttribute_v9000> set_attribute{"cuFuncSetAttribute"};
  F<PFN_cuFuncSetCacheConfig_v3000> set_cache{"cuFuncSetCacheConfig"};
  F<PFN_cuLaunchCooperativeKernel_v9000> launch_cooperative{"cuLaunchCooperativeKernel"};
  F<PFN_cuCtxSetLimit_v3010> set_limit{"cuCtxSetLimit"};

  F<PFN_cuLinkCreate_v6050> create_link{"cuLinkCreate_v2"};
  F<PFN_cuLinkAddData_v6050> add_to_link{"cuLinkAddData_v2"};
  F<PFN_cuLinkComplete_v5050> complete_link{"cuLinkComplete"};
  F<PFN_cuLinkDestroy_v5050> destroy_link{"cuLinkDestroy"};

  F<PFN_cuMemsetD8Async_v3020> fill{"cuMemsetD8Async"};
  F<PFN_cuMemcpyDtoDAsync_v3020> copy_on_device{"cuMemcpyDtoDAsync_v2"};
  F<PFN_cuMemcpyHtoDAsync_v3020> upload{"cuMemcpyHtoDAsync_v2"};
};

}  // namespace cudatap
