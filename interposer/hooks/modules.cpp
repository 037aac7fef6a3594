// The hooks that follow code: images, the handles that come of them, and their variables.

#include <algorithm>

#include "interposer/capture/recorder.h"
#include "interposer/driver/readable_memory.h"
#include "interposer/hooks/hooks.h"
#include "interposer/probes/probes.h"

namespace cudatap::hooks {
namespace {

// Forwards a call in which the driver may load `image`, and tells whether it succeeded.
bool succeeds_loading(Call& call, const ImageRef& image, const void* handle = nullptr) {
  call.recorder().images.while_loading(handle, image, [&call] { call.forward(); });
  return call.succeeds();
}

// With lazy loading, the default, a library's module is loaded at its first use.
bool library_loads(Call& call, const ImageRef& image) {
  CUmoduleLoadingMode mode = CU_MODULE_LAZY_LOADING;
  call.recorder().driver.module_loading_mode(&mode);
  return mode == CU_MODULE_LAZY_LOADING ? call.succeeds() : succeeds_loading(call, image);
}

ImageRef image_at(Call& call, const void* address) {
  return std::make_shared<LoadedImage>(call.recorder().recording, address);
}

ImageRef image_in_file(Call& call, const char* path) {
  return std::make_shared<LoadedImage>(call.recorder().recording,
                                       std::string(ReadableMemory().holds(path) ? path : ""));
}

void keep(Call& call, const void* handle, const ImageRef& image) {
  image->keep();
  call.recorder().images.note(handle, image);
}

// Only for calls that do load a library's module, and so wait for running kernels as opening CUPTI
// does. cuLibraryGetKernel, cuLibraryGetManaged and cuKernelGetAttribute do neither.
void forward_loading(Call& call, const void* library_or_kernel) {
  succeeds_loading(call, call.recorder().images.of(library_or_kernel), library_or_kernel);
}

// The program may pass the address to a kernel. It need not ask for the size, so `query` does.
template <class Query, class Owner>
void record_variable(Call& call, const Query& query, const CUdeviceptr* address, Owner owner,
                     const char* name) {
  Recorder& recorder = call.recorder();
  const ImageRef image = recorder.images.of(owner);
  size_t size = 0;
  if (!call.succeeds() || address == nullptr) return;
  query(nullptr, &size, owner, name);
  const segment::Allocation variable{.kind = AllocationKind::symbol,
                                     .address = *address,
                                     .size = size,
                                     .owner = address_of(image.get()),
                                     .thread = recorder.threads.current(),
                                     .context = recorder.contexts.current().id};
  recorder.calls.append(variable, Tail().add_string(name).bytes());
  recorder.hasher.allocated(variable);
  if (Probes* probes = Probes::of(recorder)) probes->memory.add(variable);
}

}  // namespace

void load_module(Call& call, CUmodule* module, const void* image, unsigned /*option_count*/,
                 CUjit_option* /*options*/, void** /*values*/) {
  const ImageRef loaded = image_at(call, image);
  if (succeeds_loading(call, loaded)) keep(call, *module, loaded);
}

void load_module_file(Call& call, CUmodule* module, const char* path) {
  const ImageRef loaded = image_in_file(call, path);
  if (succeeds_loading(call, loaded)) keep(call, *module, loaded);
}

void load_library(Call& call, CUlibrary* library, const void* image, CUjit_option* /*jit_options*/,
                  void** /*jit_values*/, unsigned /*jit_count*/, CUlibraryOption* options,
                  void** values, unsigned option_count) {
  const ImageRef loaded = image_at(call, image);
  if (!library_loads(call, loaded)) return;
  bool preserved = false;
  for (unsigned i = 0; i < option_count; ++i) {
    // cuBLAS passes this option with no array of values.
    preserved |=
        options[i] == CU_LIBRARY_BINARY_IS_PRESERVED && (values == nullptr || values[i] != nullptr);
  }
  if (!preserved) loaded->keep();
  call.recorder().images.note(*library, loaded);
}

void load_library_file(Call& call, CUlibrary* library, const char* path,
                       CUjit_option* /*jit_options*/, void** /*jit_values*/, unsigned /*jit_count*/,
                       CUlibraryOption* /*options*/, void** /*values*/, unsigned /*option_count*/) {
  const ImageRef loaded = image_in_file(call, path);
  if (library_loads(call, loaded)) keep(call, *library, loaded);
}

void unload(Call& call, const void* module_or_library) {
  Recorder& recorder = call.recorder();
  const ImageRef image = recorder.images.of(module_or_library);
  recorder.forget_kernels_of(image.get());
  if (Probes* probes = Probes::of(recorder)) probes->unloading(image.get());
  if (!image) return;
  const std::vector<const void*> handles = recorder.images.forget(image);
  // Like a free, it is recorded before its addresses can go to another thread's module.
  const PendingCall pending =
      recorder.calls.append(segment::Unload{address_of(image.get()), recorder.threads.current()});
  pending.returned(call.forward());
  if (call.succeeds()) return;
  for (const void* handle : handles) recorder.images.note(handle, image);
}

void get_function(Call& call, CUfunction* function, CUmodule /*module*/, const char* name) {
  if (call.succeeds()) call.recorder().kernels.names.note(*function, name, false);
}

void get_kernel(Call& call, CUkernel* kernel, CUlibrary library, const char* name) {
  if (!call.succeeds()) return;
  Recorder& recorder = call.recorder();
  recorder.images.note(*kernel, recorder.images.of(library));
  recorder.kernels.names.note(*kernel, name, true);
}

void enumerate_kernels(Call& call, CUkernel* kernels, unsigned count, CUlibrary library) {
  Recorder& recorder = call.recorder();
  // The array may be longer than the list, and the driver leaves its end as it was.
  unsigned listed = 0;
  if (!call.succeeds() || !recorder.driver.library_kernel_count.ok(&listed, library)) return;
  const ImageRef image = recorder.images.of(library);
  for (CUkernel kernel : std::span(kernels, std::min(count, listed))) {
    recorder.images.note(kernel, image);
  }
}

void get_library_module(Call& call, CUmodule* module, CUlibrary library) {
  Images& images = call.recorder().images;
  const ImageRef image = images.of(library);
  if (succeeds_loading(call, image, library)) images.note(*module, image);
}

void get_kernel_function(Call& call, CUfunction* function, CUkernel kernel) {
  Recorder& recorder = call.recorder();
  const ImageRef image = recorder.images.of(kernel);
  if (!succeeds_loading(call, image, kernel)) return;
  recorder.kernels.names.note_function_of(kernel, *function);
  CUmodule module = nullptr;
  if (recorder.driver.function_module.ok(&module, *function)) recorder.images.note(module, image);
}

void get_variable(Call& call, CUdeviceptr* address, size_t* /*size*/, CUmodule module,
                  const char* name) {
  record_variable(call, call.recorder().driver.module_global, address, module, name);
}

void get_variable(Call& call, CUdeviceptr* address, size_t* /*size*/, CUlibrary library,
                  const char* name) {
  forward_loading(call, library);
  record_variable(call, call.recorder().driver.library_global, address, library, name);
}

void get_managed_variable(Call& call, CUdeviceptr* address, size_t* /*size*/, CUlibrary library,
                          const char* name) {
  record_variable(call, call.recorder().driver.library_managed, address, library, name);
}

void set_function_attribute(Call& call, CUfunction function, CUfunction_attribute attribute,
                            int /*value*/) {
  const bool is_cluster_size = attribute >= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH &&
                               attribute <= CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH;
  if (is_cluster_size && call.succeeds()) call.recorder().note_cluster_size_of(function);
  if (call.recorder().has_probes && call.succeeds())
    Probes::of(call.recorder())->attribute_changed();
}

// No call tells what it is.
void set_function_cache(Call& call, CUfunction function, CUfunc_cache cache) {
  Probes* probes = Probes::of(call.recorder());
  if (probes != nullptr && call.succeeds()) probes->cache_changed(function, cache);
}

void set_kernel_attribute(Call& call, CUfunction_attribute attribute, int value, CUkernel kernel,
                          CUdevice /*device*/) {
  forward_loading(call, kernel);
  set_function_attribute(call, reinterpret_cast<CUfunction>(kernel), attribute, value);
}

void set_kernel_cache(Call& call, CUkernel kernel, CUfunc_cache cache, CUdevice /*device*/) {
  forward_loading(call, kernel);
  set_function_cache(call, reinterpret_cast<CUfunction>(kernel), cache);
}

}  // namespace cudatap::hooks
