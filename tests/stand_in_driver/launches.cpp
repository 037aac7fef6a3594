// The launch calls: what they accept, and how they gather a kernel's arguments.

#include <cstring>

#include "tests/stand_in_driver/graphs.h"

namespace stand_in {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr unsigned kLargestGridSide = 65535;  // y and z
constexpr unsigned kMostSharedBytes = 48 << 10;

size_t bank_size(const Function& function) {
  if (function.parameters.empty()) return 0;
  return function.parameters.back().offset + function.parameters.back().size;
}

// Reads each slot without a check, so an unmapped one is a segmentation fault in the driver.
std::string gather(const Function& function, void** slots) {
  std::string bank(bank_size(function), '\0');
  for (const cudatap::ParameterSlot& parameter : function.parameters) {
    require(slots != nullptr && *slots != nullptr);
    std::memcpy(&bank[parameter.offset], *slots++, parameter.size);
  }
  return bank;
}

// The buffer may be shorter than the parameters, but not longer.
std::string unpack(const Function& function, void** extra) {
  const char* buffer = nullptr;
  const size_t* size = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const char*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) size = static_cast<const size_t*>(extra[1]);
  }
  require(buffer != nullptr && size != nullptr);
  require(*size <= bank_size(function), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  return std::string(buffer, *size) + std::string(bank_size(function) - *size, '\0');
}

void launch(const CUlaunchConfig* config, CUfunction handle, void** slots, void** extra) {
  require(config != nullptr);
  Queue& queue = queue_of(config->hStream);
  enqueue(queue, kernel_task(*config, context_of(queue), handle, slots, extra));
  static const bool blocks = std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr;
  if (blocks && !is_captured(queue)) wait_for(queue);
}

void launch_kernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   CUstream stream, void** slots, void** extra) {
  const CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream};
  launch(&config, function, slots, extra);
}

void launch_grid(CUfunction handle, int width, int height, CUstream stream) {
  Function& function = Handles<Function>::all().at(handle);
  size_t size = function.legacy_parameters.size();
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, function.legacy_parameters.data(),
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  const auto& [x, y, z] = function.legacy_block;
  launch_kernel(handle, width, height, 1, x, y, z, 0, stream, nullptr, extra);
}

void set_parameter(CUfunction function, int offset, const void* value, unsigned size) {
  std::string& bank = Handles<Function>::all().at(function).legacy_parameters;
  if (bank.size() < offset + size) bank.resize(offset + size);
  std::memcpy(&bank[offset], value, size);
}

const auto set_scalar = [](CUfunction function, int offset, auto value) {
  set_parameter(function, offset, &value, sizeof value);
};

}  // namespace

Task kernel_task(const CUlaunchConfig& c, Context& context, CUfunction handle, void** slots,
                 void** extra) {
  Function& function = function_to_launch(handle, context);
  const uint64_t threads = uint64_t{c.blockDimX} * c.blockDimY * c.blockDimZ;
  require(threads > 0 && threads <= kMostThreads && c.sharedMemBytes <= kMostSharedBytes);
  require(c.gridDimX > 0 && c.gridDimY - 1 < kLargestGridSide && c.gridDimZ - 1 < kLargestGridSide);
  require(slots == nullptr || extra == nullptr);
  auto* own_handle = reinterpret_cast<CUfunction>(&function);
  Task task{.type = CU_GRAPH_NODE_TYPE_KERNEL,
            .kernel = {own_handle, c.gridDimX, c.gridDimY, c.gridDimZ, c.blockDimX, c.blockDimY,
                       c.blockDimZ, c.sharedMemBytes, nullptr, nullptr,
                       handle != own_handle ? reinterpret_cast<CUkernel>(handle) : nullptr,
                       handle_of(context)},
            .bank = extra != nullptr ? unpack(function, extra) : gather(function, slots)};
  task.work = [body = watched_if_patched(emulate(function, task.bank), function, task.bank),
               name = function.name, c] {
    if (!body()) return false;
    const KernelRun origin = running_work();
    if (const Tool* tool = attached_tool()) {
      tool->kernel_ran(
          {name.c_str(), origin.correlation, origin.node, {c.gridDimX, c.gridDimY, c.gridDimZ}});
    }
    return true;
  };
  return task;
}

}  // namespace stand_in

using namespace stand_in;

TWINS(cuLaunchKernel, , _ptsz, 4000, 11, launch_kernel);
TWINS(cuLaunchKernelEx, , _ptsz, 11060, 4, launch);
TWINS(cuLaunchCooperativeKernel, , _ptsz, 9000, 10,
      [](auto... arguments) { launch_kernel(arguments..., nullptr); });

ENTRY(cuLaunchCooperativeKernelMultiDevice, , 9000, 3, [](auto* list, unsigned count, unsigned) {
  for (const CUDA_LAUNCH_PARAMS& one : std::span(list, count)) {
    launch_kernel(one.function, one.gridDimX, one.gridDimY, one.gridDimZ, one.blockDimX,
                  one.blockDimY, one.blockDimZ, one.sharedMemBytes, one.hStream, one.kernelParams,
                  nullptr);
  }
});

ENTRY(cuLaunch, , 2000, 1, [](CUfunction function) { launch_grid(function, 1, 1, nullptr); });
ENTRY(cuLaunchGrid, , 2000, 3, [](auto... arguments) { launch_grid(arguments..., nullptr); });
ENTRY(cuLaunchGridAsync, , 2000, 4, launch_grid);
ENTRY(cuParamSetv, , 2000, 4, set_parameter);
ENTRY(cuParamSeti, , 2000, 3, set_scalar);
ENTRY(cuParamSetf, , 2000, 3, set_scalar);

ENTRY(cuParamSetSize, , 2000, 2, [](CUfunction function, unsigned size) {
  Handles<Function>::all().at(function).legacy_parameters.resize(size);
});

ENTRY(cuFuncSetSharedSize, , 2000, 2, [](CUfunction function, unsigned size) {
  Handles<Function>::all().at(function);
  require(size <= kMostSharedBytes);
});

ENTRY(cuFuncSetBlockShape, , 2000, 4, [](CUfunction function, int x, int y, int z) {
  unsigned* block = Handles<Function>::all().at(function).legacy_block;
  block[0] = x;
  block[1] = y;
  block[2] = z;
});

// No driver has this call, so no hook sees it: a launch that --verify must find missing.
extern "C" CUresult cuStandInLaunch(CUfunction);
ENTRY(cuStandInLaunch, , 2000, 1,
      [](CUfunction function) { launch_grid(function, 1, 1, nullptr); });
