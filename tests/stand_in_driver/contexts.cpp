// Devices and contexts.

#include <cstdio>
#include <cstdlib>

#include "tests/stand_in_driver/state.h"

namespace stand_in {
namespace {

struct ContextStack {
  CUcontext entries[16];
  size_t depth;
};

thread_local ContextStack stack;

CUcontext top() {
  return stack.depth == 0 ? nullptr : stack.entries[stack.depth - 1];
}

void push(CUcontext context) {
  Handles<Context>::all().at(context, CUDA_ERROR_INVALID_CONTEXT);
  require(stack.depth < std::size(stack.entries), CUDA_ERROR_OUT_OF_MEMORY);
  stack.entries[stack.depth++] = context;
}

void check_device(CUdevice device) {
  require(device >= 0 && device < kDevices, CUDA_ERROR_INVALID_DEVICE);
}

// Its handle outlives a reset.
Context& primary_context(CUdevice device) {
  check_device(device);
  for (Context* context : Handles<Context>::all().live()) {
    if (context->primary && context->device == device) return *context;
  }
  return Handles<Context>::all().create({.device = device, .primary = true, .active = false});
}

void clear(Context& context) {
  if (std::getenv("STAND_IN_END_WAITS") != nullptr) wait_for(context);
  release_streams(context);
  release_modules(context);
  release_memory(context);
  context.active = false;
  context.fault = CUDA_SUCCESS;
}

int attribute_of_device(CUdevice_attribute attribute) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
      if (const char* major = std::getenv("STAND_IN_MAJOR")) return std::stoi(major);
      return kArchitecture / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
      return kArchitecture % 10;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
      return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
      return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
      return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
      return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
      return 65536;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return 227 << 10;
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
      return std::getenv("STAND_IN_PAGEABLE") != nullptr ? 1 : 0;
    default:
      throw Refusal{CUDA_ERROR_NOT_SUPPORTED};
  }
}

}  // namespace

Context& current_context() {
  Context& context = Handles<Context>::all().at(top(), CUDA_ERROR_INVALID_CONTEXT);
  require(context.active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  require(context.fault == CUDA_SUCCESS, context.fault);
  return context;
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuDeviceGetCount, , 2000, 1, [](int* count) { *count = kDevices; });

ENTRY(cuDeviceGetName, , 2000, 3, [](char* name, int size, CUdevice device) {
  check_device(device);
  std::snprintf(name, size, "Stand-in GPU %d", device);
});

ENTRY(cuDeviceGetAttribute, , 2000, 3, [](int* value, auto attribute, CUdevice device) {
  check_device(device);
  *value = attribute_of_device(attribute);
});

ENTRY(cuDevicePrimaryCtxRetain, , 7000, 2, [](CUcontext* handle, CUdevice device) {
  Context& context = primary_context(device);
  context.active = true;
  ++context.references;
  *handle = handle_of(context);
});

ENTRY(cuDevicePrimaryCtxRelease, _v2, 11000, 1, [](CUdevice device) {
  Context& context = primary_context(device);
  require(context.references > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--context.references == 0) clear(context);
});

ENTRY(cuDevicePrimaryCtxReset, _v2, 11000, 1,
      [](CUdevice device) { clear(primary_context(device)); });

ENTRY(cuDevicePrimaryCtxGetState, , 7000, 3, [](CUdevice device, unsigned* flags, int* active) {
  *flags = 0;
  *active = primary_context(device).active;
});

ENTRY(cuCtxCreate, _v4, 12050, 4, [](CUcontext* handle, auto*, unsigned, CUdevice device) {
  check_device(device);
  *handle = handle_of(Handles<Context>::all().create({.device = device}));
  push(*handle);
});

static void destroy_created(CUcontext handle) {
  Context& context = Handles<Context>::all().at(handle, CUDA_ERROR_INVALID_CONTEXT);
  require(!context.primary, CUDA_ERROR_INVALID_CONTEXT);
  clear(context);
  Handles<Context>::all().destroy(context);
  if (top() == handle) --stack.depth;
}

ENTRY(cuCtxDestroy, _v2, 4000, 1, [](CUcontext handle) { destroy_created(handle); });
ENTRY(cuCtxDetach, , 2000, 1, [](CUcontext handle) { destroy_created(handle); });

ENTRY(cuCtxGetCurrent, , 4000, 1, [](CUcontext* handle) { *handle = top(); });
ENTRY(cuCtxPushCurrent, _v2, 4000, 1, push);

ENTRY(cuCtxPopCurrent, _v2, 4000, 1, [](CUcontext* handle) {
  require(stack.depth > 0, CUDA_ERROR_INVALID_CONTEXT);
  if (handle != nullptr) *handle = top();
  --stack.depth;
});

ENTRY(cuCtxSetCurrent, , 4000, 1, [](CUcontext handle) {
  if (stack.depth > 0) --stack.depth;
  if (handle != nullptr) push(handle);
});

ENTRY(cuCtxGetDevice, , 2000, 1, [](CUdevice* device) {
  *device = Handles<Context>::all().at(top(), CUDA_ERROR_INVALID_CONTEXT).device;
});

// The imitated kernels reach all devices' memory in any case.
ENTRY(cuCtxEnablePeerAccess, , 4000, 2, [](CUcontext peer, unsigned) {
  require(Handles<Context>::all().at(peer).device != current_context().device,
          CUDA_ERROR_INVALID_DEVICE);
  current_context().peers.insert(Handles<Context>::all().at(peer).device);
});
ENTRY(cuCtxDisablePeerAccess, , 4000, 1, [](CUcontext peer) {
  current_context().peers.erase(Handles<Context>::all().at(peer).device);
});

ENTRY(cuCtxGetLimit, , 3010, 2,
      [](size_t* value, CUlimit /*only_the_stack*/) { *value = current_context().stack_limit; });

ENTRY(cuCtxSetLimit, , 3010, 2,
      [](CUlimit /*only_the_stack*/, size_t value) { current_context().stack_limit = value; });

ENTRY(cuCtxSynchronize, , 2000, 0, [] { wait_for(current_context()); });
