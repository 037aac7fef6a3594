// Modules, libraries, and the handles of their kernels and variables.

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "common/base/error.h"
#include "common/base/file.h"
#include "common/cubin/fatbin.h"
#include "common/cubin/image.h"
#include "common/format/content_hash.h"
#include "tests/stand_in_driver/state.h"

namespace stand_in {

struct Code {
  std::string cubin;
  std::unique_ptr<cudatap::ModuleCode> contents;
};

namespace {

using cudatap::as_text;
using cudatap::FatbinEntry;

struct Library {
  std::shared_ptr<const Code> code;
};

struct Kernel {
  Library* library = nullptr;
  std::string name;
};

std::string read_image(const char* path) {
  try {
    return cudatap::read_file(path);
  } catch (const cudatap::Error&) {
    throw Refusal{CUDA_ERROR_FILE_NOT_FOUND};
  }
}

std::string compile_ptx() {
  const char* path = std::getenv("STAND_IN_JIT_CUBIN");
  require(path != nullptr, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
  return read_image(path);
}

std::string cubin_from(const void* address) {
  require(address != nullptr);
  const auto image = cudatap::locate_image(address, [](const void*, size_t) { return true; });
  require(image.has_value(), CUDA_ERROR_INVALID_IMAGE);
  if (image->kind == cudatap::ImageKind::cubin) return std::string(as_text(image->bytes));
  if (image->kind == cudatap::ImageKind::ptx) return compile_ptx();
  const auto entries = cudatap::fatbin_entries(image->bytes);
  const auto cubins = best_entries(entries, FatbinEntry::Kind::cubin, kArchitecture);
  if (!cubins.empty() && std::getenv("CUDA_FORCE_PTX_JIT") == nullptr) {
    return std::string(as_text(unpack(cubins.front())));
  }
  require(!best_entries(entries, FatbinEntry::Kind::ptx, kArchitecture).empty(),
          CUDA_ERROR_NO_BINARY_FOR_GPU);
  return compile_ptx();
}

// cudatap's own PTX is the only one that is not compiled to STAND_IN_JIT_CUBIN.
bool is_hash_kernel(const void* address) {
  const auto image = cudatap::locate_image(address, [](const void*, size_t) { return true; });
  return image && image->kind == cudatap::ImageKind::ptx &&
         as_text(image->bytes).find(cudatap::content::kKernelName) != std::string_view::npos;
}

std::shared_ptr<const Code> code_from(const void* image) {
  auto code = std::make_shared<Code>();
  if (image != nullptr && is_hash_kernel(image)) {
    code->contents = cudatap::read_ptx(static_cast<const char*>(image));
    return code;
  }
  try {
    code->cubin = cubin_from(image);
    code->contents = cudatap::read_cubin(cudatap::as_bytes(code->cubin));
  } catch (const cudatap::Error&) {
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  }
  require(code->contents->sm() == kArchitecture, CUDA_ERROR_NO_BINARY_FOR_GPU);
  return code;
}

void place(Module& module, const cudatap::Variable& variable, CUdeviceptr address) {
  module.variables[variable.name] = {address, variable.size};
  std::byte* bytes = find_bytes(address, variable.size);
  std::ranges::copy(module.code->contents->initial_bytes(variable.name), bytes);
  // Initialised pointers all get the first __device__ variable: the test kernels have only one.
  for (const uint32_t offset : variable.address_offsets) {
    std::memcpy(bytes + offset, &module.allocations.front(), sizeof(CUdeviceptr));
  }
}

// The constants share one allocation, so a copy may span several but not pass the last.
Module& load(Context& context, const std::shared_ptr<const Code>& code, const Library* library) {
  Module& module = Handles<Module>::all().create({&context, code, library});
  for (const cudatap::Variable& variable : code->contents->globals()) {
    place(module, variable,
          module.allocations.emplace_back(allocate_device(context, variable.size)));
  }
  const std::vector<cudatap::Variable> constants = code->contents->constants();
  size_t bank_size = 0;
  for (const auto& variable : constants) {
    bank_size = std::max<size_t>(bank_size, *variable.bank_offset + variable.size);
  }
  if (bank_size > 0) module.allocations.push_back(allocate_device(context, bank_size));
  for (const auto& variable : constants) {
    place(module, variable, module.allocations.back() + *variable.bank_offset);
  }
  announce_module(handle_of(context), code->cubin.data(), code->cubin.size());
  return module;
}

void unload(Module& module) {
  for (Function* function : Handles<Function>::all().live()) {
    if (function->module == &module) Handles<Function>::all().destroy(*function);
  }
  for (const CUdeviceptr address : module.allocations) free_memory(address);
  Handles<Module>::all().destroy(module);
}

Module& module_of(const Library& library, Context& context) {
  for (Module* module : Handles<Module>::all().live()) {
    if (module->library == &library && module->context == &context) return *module;
  }
  return load(context, library.code, &library);
}

std::vector<cudatap::ParameterSlot> parameters_of(const Code& code, const std::string& name) {
  if (name == cudatap::content::kKernelName) return {{0, sizeof(cudatap::content::Job)}};
  const auto parameters = code.contents->parameters(name);
  require(parameters.has_value(), CUDA_ERROR_NOT_FOUND);
  return *parameters;
}

Function& function_of(Module& module, const std::string& name) {
  for (Function* function : Handles<Function>::all().live()) {
    if (function->module == &module && function->name == name) return *function;
  }
  return Handles<Function>::all().create({&module, name, parameters_of(*module.code, name)});
}

// A query tells a null handle from a wrong one. A launch does not.
template <class T>
T& queried(const void* handle) {
  require(handle != nullptr);
  return Handles<T>::all().at(handle);
}

void load_module(CUmodule* handle, const void* image) {
  Context& context = current_context();
  *handle = reinterpret_cast<CUmodule>(&load(context, code_from(image), nullptr));
}

void load_library(CUlibrary* handle, const void* image) {
  *handle = reinterpret_cast<CUlibrary>(&Handles<Library>::all().create({code_from(image)}));
}

void find_variable(CUdeviceptr* address, size_t* size, const Module& module, const char* name) {
  const auto found = module.variables.find(name);
  require(found != module.variables.end(), CUDA_ERROR_NOT_FOUND);
  if (address != nullptr) *address = found->second.first;
  if (size != nullptr) *size = found->second.second;
}

void find_parameter(const std::vector<cudatap::ParameterSlot>& parameters, size_t index,
                    size_t* offset, size_t* size) {
  require(index < parameters.size());
  *offset = parameters[index].offset;
  if (size != nullptr) *size = parameters[index].size;
}

}  // namespace

Function& function_to_launch(CUfunction handle, Context& context) {
  if (const Kernel* kernel = Handles<Kernel>::all().find(handle)) {
    return function_of(module_of(*kernel->library, context), kernel->name);
  }
  Function& function = Handles<Function>::all().at(handle);
  require(function.module->context == &context, CUDA_ERROR_INVALID_HANDLE);
  return function;
}

void release_modules(Context& context) {
  for (Module* module : Handles<Module>::all().live()) {
    if (module->context == &context) unload(*module);
  }
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuModuleLoadData, , 2000, 2, load_module);
ENTRY(cuModuleLoadFatBinary, , 2000, 2, load_module);
ENTRY(cuModuleLoadDataEx, , 2010, 5,
      [](CUmodule* module, const void* image, auto...) { load_module(module, image); });
ENTRY(cuModuleLoad, , 2000, 2,
      [](CUmodule* module, const char* path) { load_module(module, read_image(path).c_str()); });

ENTRY(cuModuleUnload, , 2000, 1, [](CUmodule module) {
  wait_for(*queried<Module>(module).context);
  unload(queried<Module>(module));
});

ENTRY(cuModuleGetLoadingMode, , 11070, 1, [](CUmoduleLoadingMode* mode) {
  const char* setting = std::getenv("CUDA_MODULE_LOADING");
  *mode = setting != nullptr && setting == std::string_view("EAGER") ? CU_MODULE_EAGER_LOADING
                                                                     : CU_MODULE_LAZY_LOADING;
});

ENTRY(cuModuleGetFunction, , 2000, 3, [](CUfunction* function, CUmodule module, const char* name) {
  *function = reinterpret_cast<CUfunction>(&function_of(queried<Module>(module), name));
});

ENTRY(cuModuleGetGlobal, _v2, 3020, 4, [](auto* address, size_t* size, auto module, auto* name) {
  find_variable(address, size, queried<Module>(module), name);
});

ENTRY(cuLibraryLoadData, , 12000, 8,
      [](CUlibrary* library, const void* image, auto...) { load_library(library, image); });
ENTRY(cuLibraryLoadFromFile, , 12000, 8, [](CUlibrary* library, const char* path, auto...) {
  load_library(library, read_image(path).c_str());
});

ENTRY(cuLibraryUnload, , 12000, 1, [](CUlibrary handle) {
  Library& library = queried<Library>(handle);
  for (Module* module : Handles<Module>::all().live()) {
    if (module->library == &library) unload(*module);
  }
  for (Kernel* kernel : Handles<Kernel>::all().live()) {
    if (kernel->library == &library) Handles<Kernel>::all().destroy(*kernel);
  }
  Handles<Library>::all().destroy(library);
});

ENTRY(cuLibraryGetKernel, , 12000, 3, [](CUkernel* handle, CUlibrary owner, const char* name) {
  Library& library = queried<Library>(owner);
  parameters_of(*library.code, name);
  for (Kernel* kernel : Handles<Kernel>::all().live()) {
    *handle = reinterpret_cast<CUkernel>(kernel);
    if (kernel->library == &library && kernel->name == name) return;
  }
  *handle = reinterpret_cast<CUkernel>(&Handles<Kernel>::all().create({&library, name}));
});

ENTRY(cuLibraryGetModule, , 12000, 2, [](CUmodule* module, CUlibrary library) {
  *module = reinterpret_cast<CUmodule>(&module_of(queried<Library>(library), current_context()));
});

ENTRY(cuLibraryGetGlobal, , 12000, 4, [](auto* address, size_t* size, auto library, auto* name) {
  find_variable(address, size, module_of(queried<Library>(library), current_context()), name);
});

ENTRY(cuKernelGetName, , 12030, 2,
      [](const char** name, CUkernel kernel) { *name = queried<Kernel>(kernel).name.c_str(); });

ENTRY(cuKernelGetLibrary, , 12050, 2, [](CUlibrary* library, CUkernel kernel) {
  *library = reinterpret_cast<CUlibrary>(queried<Kernel>(kernel).library);
});

ENTRY(cuKernelGetFunction, , 12000, 2, [](CUfunction* function, CUkernel handle) {
  const Kernel& kernel = queried<Kernel>(handle);
  Module& module = module_of(*kernel.library, current_context());
  *function = reinterpret_cast<CUfunction>(&function_of(module, kernel.name));
});

ENTRY(cuKernelGetParamInfo, , 12040, 4, [](auto handle, size_t index, auto* offset, auto* size) {
  const Kernel& kernel = queried<Kernel>(handle);
  find_parameter(parameters_of(*kernel.library->code, kernel.name), index, offset, size);
});

ENTRY(cuFuncGetName, , 12030, 2, [](const char** name, CUfunction function) {
  *name = queried<Function>(function).name.c_str();
});

ENTRY(cuFuncGetModule, , 11000, 2, [](CUmodule* module, CUfunction function) {
  *module = reinterpret_cast<CUmodule>(queried<Function>(function).module);
});

ENTRY(cuFuncGetParamInfo, , 12040, 4, [](auto function, size_t index, auto* offset, auto* size) {
  find_parameter(queried<Function>(function).parameters, index, offset, size);
});

static int* cluster_extent(Function& function, CUfunction_attribute attribute) {
  const int axis = attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
  return axis >= 0 && axis < 3 ? &function.cluster[axis] : nullptr;
}

ENTRY(cuFuncSetAttribute, , 9000, 3, [](auto handle, CUfunction_attribute attribute, int value) {
  if (int* extent = cluster_extent(queried<Function>(handle), attribute)) *extent = value;
});

ENTRY(cuFuncGetAttribute, , 2020, 3, [](int* value, CUfunction_attribute attribute, auto handle) {
  Function& function = queried<Function>(handle);
  const cudatap::ModuleCode& contents = *function.module->code->contents;
  if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS) {
    *value = static_cast<int>(contents.kernel(function.name)->registers.value_or(0));
  } else if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
    *value = 48 << 10;
  } else if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) {
    *value = 0;
  } else if (int* extent = cluster_extent(function, attribute)) {
    *value = *extent;
  } else {
    require(attribute == CU_FUNC_ATTRIBUTE_BINARY_VERSION, CUDA_ERROR_NOT_SUPPORTED);
    *value = static_cast<int>(contents.sm());
  }
});
