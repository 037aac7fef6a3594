// What the library does around each hooked entry point. A hook takes the Call and then the
// driver's own arguments; loader/entry_points.def says which entry points share one.
#pragma once

#include <cuda.h>

#include <optional>

#include "interposer/driver/newer_cuda.h"
#include "interposer/hooks/call.h"

namespace cudatap::hooks {

// The last argument of a call's Async form. The synchronous form leaves it out.
using AsyncOn = std::optional<CUstream>;

// For the loader, outside any driver call.
void process_starts();
void process_forked();
void program_wants_cupti(const void* entry);
// PyTorch has handed out a block of device memory, or with a negative size taken it back.
void tensor_reported(const void* block, int64_t size);
// The driver handed out `name` at an address that is none of the hooked entry points.
void launch_call_unhooked(Call& call, const char* name);

// launches.cpp
void launch_kernel(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                   unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                   unsigned shared, CUstream stream, void** kernel_params, void** extra);
void launch_kernel_ex(Call& call, const CUlaunchConfig* config, CUfunction function,
                      void** kernel_params, void** extra);
void launch_cooperative(Call& call, CUfunction function, unsigned grid_x, unsigned grid_y,
                        unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned shared, CUstream stream, void** kernel_params);
void launch_on_devices(Call& call, CUDA_LAUNCH_PARAMS* launches, unsigned count, unsigned flags);
void launch_grid(Call& call, CUfunction function, int width = 1, int height = 1,
                 CUstream stream = nullptr);
void set_block_shape(Call& call, CUfunction function, int x, int y, int z);
void set_shared_size(Call& call, CUfunction function, unsigned size);
void set_parameter_size(Call& call, CUfunction function, unsigned size);
void set_parameter(Call& call, CUfunction function, int offset, void* value, unsigned size);
template <class Scalar>
void set_parameter(Call& call, CUfunction function, int offset, Scalar value) {
  set_parameter(call, function, offset, &value, sizeof value);
}

// contexts.cpp
void init(Call& call, unsigned flags);
void destroy_context(Call& call, CUcontext context);
void attach_context(Call& call, CUcontext* context, unsigned flags);
void detach_context(Call& call, CUcontext context);
void destroy_green_context(Call& call, CUgreenCtx green);
void retain_primary_context(Call& call, CUcontext* context, CUdevice device);
void release_primary_context(Call& call, CUdevice device);
void reset_primary_context(Call& call, CUdevice device);
void create_stream(Call& call, CUstream* stream, unsigned flags, int priority = 0);
void create_stream(Call& call, CUstream* stream, CUgreenCtx green, unsigned flags, int priority);
void destroy_stream(Call& call, CUstream stream);
void begin_capture(Call& call, CUstream stream);
void begin_capture(Call& call, CUstream stream, auto /*second*/, auto... /*rest*/) {
  begin_capture(call, stream);
}
void end_capture(Call& call, CUstream stream, CUgraph* graph);

// synchronisation.cpp
void create_event(Call& call, CUevent* event, unsigned flags);
void open_ipc_event(Call& call, CUevent* event, CUipcEventHandle handle);
void destroy_event(Call& call, CUevent event);
void record_event(Call& call, CUevent event, CUstream stream, unsigned flags = 0);
void record_event(Call& call, CUcontext context, CUevent event);
void record_event(Call& call, CUgreenCtx green, CUevent event);
void wait_event(Call& call, CUstream stream, CUevent event, unsigned flags);
void wait_event(Call& call, CUcontext context, CUevent event);
void wait_event(Call& call, CUgreenCtx green, CUevent event);
// A query that succeeds tells as much as a wait.
void finish_event(Call& call, CUevent event);
void finish_stream(Call& call, CUstream stream);
void finish_context(Call& call, CUcontext context = nullptr);
void time_events(Call& call, float* milliseconds, CUevent start, CUevent end);
void call_host(Call& call, CUstream stream);
void send_signal(Call& call, CUstream stream);
void await_signal(Call& call, CUstream stream);
void add_host_function(Call& call, CUstream stream, auto... /*function*/) {
  call_host(call, stream);
}
void write_value(Call& call, CUstream stream, auto... /*value*/) {
  send_signal(call, stream);
}
void wait_value(Call& call, CUstream stream, auto... /*value*/) {
  await_signal(call, stream);
}
void signal_semaphores(Call& call, auto /*semaphores*/, auto /*params*/, unsigned /*count*/,
                       CUstream stream) {
  send_signal(call, stream);
}
void wait_semaphores(Call& call, auto /*semaphores*/, auto /*params*/, unsigned /*count*/,
                     CUstream stream) {
  await_signal(call, stream);
}
void operate_on_memory(Call& call, CUstream stream, unsigned count,
                       CUstreamBatchMemOpParams* operations, unsigned flags);

// graphs.cpp
// For the hooks of copies and memsets, where one goes into a capture and buffers are hashed.
void note_captured_transfer(Call& call, CUstream stream);
void add_kernel_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                     size_t after_count, const void* params);
void add_child_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                    size_t after_count, CUgraph child);
void add_any_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                  size_t after_count, CUgraphNodeParams* params);
void add_any_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                  const CUgraphEdgeData* edges, size_t after_count, CUgraphNodeParams* params);
void set_kernel_node(Call& call, CUgraphNode node, const void* params);
void set_any_node(Call& call, CUgraphNode node, CUgraphNodeParams* params);
void set_node_attribute(Call& call, CUgraphNode node, CUkernelNodeAttrID id,
                        const CUkernelNodeAttrValue* value);
void copy_node_attributes(Call& call, CUgraphNode to, CUgraphNode from);
void clone_graph(Call& call, CUgraph* clone, CUgraph original);
void retain_user_object(Call& call, CUgraph graph, CUuserObject object, unsigned count,
                        unsigned flags);
void destroy_graph(Call& call, CUgraph graph);
void destroy_node(Call& call, CUgraphNode node);
void instantiate(Call& call, CUgraphExec* executable, CUgraph graph, unsigned long long flags);
void instantiate(Call& call, CUgraphExec* executable, CUgraph graph, CUgraphNode* failed, char* log,
                 size_t log_size);
void instantiate(Call& call, CUgraphExec* executable, CUgraph graph,
                 CUDA_GRAPH_INSTANTIATE_PARAMS* params);
void destroy_executable(Call& call, CUgraphExec graph);
void update_executable(Call& call, CUgraphExec graph, CUgraph from, void* failure,
                       CUgraphExecUpdateResult* result = nullptr);
void enable_node(Call& call, CUgraphExec graph, CUgraphNode node, unsigned enabled);
// The type of the parameters tells the kind of node.
void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_KERNEL_NODE_PARAMS_v1* params);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_KERNEL_NODE_PARAMS_v2* params);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node, const CUDA_MEMCPY3D* params,
                 CUcontext context);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_MEMSET_NODE_PARAMS* params, CUcontext context);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node,
                 const CUDA_HOST_NODE_PARAMS* params);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node, CUevent event);
void update_node(Call& call, CUgraphExec graph, CUgraphNode node, CUgraph child);
void update_any_node(Call& call, CUgraphExec graph, CUgraphNode node, CUgraphNodeParams* params);
void launch_graph(Call& call, CUgraphExec graph, CUstream stream);

// modules.cpp
void load_module(Call& call, CUmodule* module, const void* image, unsigned option_count = 0,
                 CUjit_option* options = nullptr, void** values = nullptr);
void load_module_file(Call& call, CUmodule* module, const char* path);
void load_library(Call& call, CUlibrary* library, const void* image, CUjit_option* jit_options,
                  void** jit_values, unsigned jit_count, CUlibraryOption* options, void** values,
                  unsigned option_count);
void load_library_file(Call& call, CUlibrary* library, const char* path, CUjit_option* jit_options,
                       void** jit_values, unsigned jit_count, CUlibraryOption* options,
                       void** values, unsigned option_count);
void unload(Call& call, const void* module_or_library);
void get_function(Call& call, CUfunction* function, CUmodule module, const char* name);
void get_kernel(Call& call, CUkernel* kernel, CUlibrary library, const char* name);
void enumerate_kernels(Call& call, CUkernel* kernels, unsigned count, CUlibrary library);
void get_library_module(Call& call, CUmodule* module, CUlibrary library);
void get_kernel_function(Call& call, CUfunction* function, CUkernel kernel);
void get_variable(Call& call, CUdeviceptr* address, size_t* size, CUmodule module,
                  const char* name);
void get_variable(Call& call, CUdeviceptr* address, size_t* size, CUlibrary library,
                  const char* name);
void get_managed_variable(Call& call, CUdeviceptr* address, size_t* size, CUlibrary library,
                          const char* name);
void set_function_attribute(Call& call, CUfunction function, CUfunction_attribute attribute,
                            int value);
void set_kernel_attribute(Call& call, CUfunction_attribute attribute, int value, CUkernel kernel,
                          CUdevice device);
void set_function_cache(Call& call, CUfunction function, CUfunc_cache cache);
void set_kernel_cache(Call& call, CUkernel kernel, CUfunc_cache cache, CUdevice device);

// memory.cpp
void allocate(Call& call, CUdeviceptr* address, size_t size);
void allocate_pitched(Call& call, CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                      unsigned element_size);
void allocate_managed(Call& call, CUdeviceptr* address, size_t size, unsigned flags);
void allocate_async(Call& call, CUdeviceptr* address, size_t size, CUstream stream);
void allocate_from_pool(Call& call, CUdeviceptr* address, size_t size, CUmemoryPool pool,
                        CUstream stream);
void allocate_host(Call& call, void** address, size_t size, unsigned flags = 0);
void register_host(Call& call, void* address, size_t size, unsigned flags);
void reserve_addresses(Call& call, CUdeviceptr* address, size_t size, size_t alignment,
                       CUdeviceptr wanted, unsigned long long flags);
void map(Call& call, CUdeviceptr address, size_t size, size_t offset,
         CUmemGenericAllocationHandle memory, unsigned long long flags);
void unmap(Call& call, CUdeviceptr address, size_t size);
void add_multicast_device(Call& call, CUmemGenericAllocationHandle memory, CUdevice device);
void release_handle(Call& call, CUmemGenericAllocationHandle memory);
void set_access(Call& call, CUdeviceptr address, size_t size, const CUmemAccessDesc* rights,
                size_t count);
void set_access(Call& call, CUmemoryPool pool, const CUmemAccessDesc* rights, size_t count);
// The first enables peer access, and the second disables it.
void set_access(Call& call, CUcontext peer, unsigned flags);
void set_access(Call& call, CUcontext peer);
void open_ipc_memory(Call& call, CUdeviceptr* address, CUipcMemHandle handle, unsigned flags);
void import_from_pool(Call& call, CUdeviceptr* address, CUmemoryPool pool,
                      CUmemPoolPtrExportData* data);
void map_external_memory(Call& call, CUdeviceptr* address, CUexternalMemory memory,
                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC* buffer);
void map_graphics_resource(Call& call, CUdeviceptr* address, size_t* size,
                           CUgraphicsResource resource);
void add_allocation_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                         size_t after_count, CUDA_MEM_ALLOC_NODE_PARAMS* parameters);
void add_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
              size_t after_count, CUgraphNodeParams* parameters);
void add_node(Call& call, CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
              const CUgraphEdgeData* edges, size_t after_count, CUgraphNodeParams* parameters);
void release(Call& call, CUdeviceptr address, AsyncOn stream = {});
void release_host(Call& call, void* address);
void release_addresses(Call& call, CUdeviceptr address, size_t size);

// copies.cpp
void copy_unified(Call& call, CUdeviceptr to, CUdeviceptr from, size_t size, AsyncOn stream = {});
void copy_peer(Call& call, CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
               CUcontext from_context, size_t size, AsyncOn stream = {});
// The types of the arguments tell host memory, device memory and arrays apart.
void copy(Call& call, CUdeviceptr to, const void* from, size_t size, AsyncOn stream = {});
void copy(Call& call, void* to, CUdeviceptr from, size_t size, AsyncOn stream = {});
void copy(Call& call, CUdeviceptr to, CUdeviceptr from, size_t size, AsyncOn stream = {});
void copy(Call& call, CUarray to, size_t to_offset, CUdeviceptr from, size_t size);
void copy(Call& call, CUdeviceptr to, CUarray from, size_t from_offset, size_t size);
void copy(Call& call, CUarray to, size_t to_offset, const void* from, size_t size,
          AsyncOn stream = {});
void copy(Call& call, void* to, CUarray from, size_t from_offset, size_t size, AsyncOn stream = {});
void copy(Call& call, CUarray to, size_t to_offset, CUarray from, size_t from_offset, size_t size);
void copy(Call& call, const CUDA_MEMCPY2D* shape, AsyncOn stream = {});
void copy(Call& call, const CUDA_MEMCPY3D* shape, AsyncOn stream = {});
void copy(Call& call, const CUDA_MEMCPY3D_PEER* shape, AsyncOn stream = {});
void copy_batch(Call& call, CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                CUmemcpyAttributes* attributes, size_t* indices, size_t attribute_count,
                CUstream stream);
void copy_batch(Call& call, CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                CUmemcpyAttributes* attributes, size_t* indices, size_t attribute_count,
                size_t* failed, CUstream stream);
void copy_batch(Call& call, size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, unsigned long long flags,
                CUstream stream);
void copy_batch(Call& call, size_t count, CUDA_MEMCPY3D_BATCH_OP* copies, size_t* failed,
                unsigned long long flags, CUstream stream);
void fill_rows(Call& call, CUdeviceptr address, size_t pitch, uint32_t value, uint32_t element_size,
               size_t width, size_t height, AsyncOn stream);
template <class Element>
void fill(Call& call, CUdeviceptr address, Element value, size_t count, AsyncOn stream = {}) {
  fill_rows(call, address, 0, value, sizeof value, count, 1, stream);
}
template <class Element>
void fill_2d(Call& call, CUdeviceptr address, size_t pitch, Element value, size_t width,
             size_t height, AsyncOn stream = {}) {
  fill_rows(call, address, pitch, value, sizeof value, width, height, stream);
}

// tensor_maps.cpp
void encode_tiled(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                  void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                  const cuuint32_t* box, const cuuint32_t* element_strides,
                  CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                  CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);
void encode_im2col(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                   void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                   const int* lower, const int* upper, cuuint32_t channels, cuuint32_t pixels,
                   const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                   CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                   CUtensorMapFloatOOBfill fill);
void encode_im2col_wide(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                        void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                        int lower, int upper, cuuint32_t channels, cuuint32_t pixels,
                        const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                        CUtensorMapIm2ColWideMode mode, CUtensorMapSwizzle swizzle,
                        CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill);

}  // namespace cudatap::hooks
