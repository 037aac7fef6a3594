// Scenarios that open the driver at run time, as the CUDA runtime does. This program is not linked
// with it.

#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include <cstdio>

#include "scenario.h"

namespace {

void* open_driver() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  CHECK(driver == nullptr);
  return driver;
}

// Finds a driver function by the route that the scenario's first word names.
class Finder {
 public:
  explicit Finder(bool per_thread) : route_(word(0)), per_thread_(per_thread) {
    resolver_ = dlsym(driver_, route_ == "v1" ? "cuGetProcAddress" : "cuGetProcAddress_v2");
    if (route_ == "itself") resolver_ = resolve("cuGetProcAddress", 12000);
    if (route_ == "itself_v1") {
      resolver_ = resolve("cuGetProcAddress", 11030);
      route_ = "v1";
    }
    if (route_ == "default") CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr);
  }

  // `suffix` and `twin` complete the exported name.
  template <class Function>
  Function* find(const std::string& name, const char* suffix = "", const char* twin = "") {
    const std::string exported = name + suffix + (per_thread_ ? twin : "");
    void* address = route_ == "dlsym"     ? dlsym(driver_, exported.c_str())
                    : route_ == "default" ? dlsym(RTLD_DEFAULT, exported.c_str())
                                          : resolve(name.c_str(), 12000);
    CHECK(address == nullptr);
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* resolve(const char* name, int version) const {
    const cuuint64_t flags = per_thread_ ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    void* address = nullptr;
    if (route_ == "v1") {
      CHECK(
          reinterpret_cast<PFN_cuGetProcAddress_v11030>(resolver_)(name, &address, version, flags));
    } else {
      CHECK(reinterpret_cast<PFN_cuGetProcAddress_v12000>(resolver_)(name, &address, version, flags,
                                                                     nullptr));
    }
    return address;
  }

  std::string route_;
  bool per_thread_;
  void* driver_ = open_driver();
  void* resolver_ = nullptr;
};

// Says which file a symbol was found in, and what dlerror() then has to say.
void describe(const char* label, void* address) {
  const char* error = dlerror();
  Dl_info place{};
  if (address != nullptr) dladdr(address, &place);
  std::printf("%s=%s, %s\n", label, address != nullptr ? place.dli_fname : "null",
              error != nullptr ? error : "no error");
}

}  // namespace

// ROUTE: adds 10 and 15 on the legacy stream, then 10 and 16 on the per-thread one.
SCENARIO(launch) {
  for (const bool per_thread : {false, true}) {
    Finder driver(per_thread);
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    CUfunction add = nullptr;
    CUdeviceptr sum = 0;
    CHECK(driver.find<decltype(cuInit)>("cuInit")(0));
    CHECK(driver.find<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain")(&context, 0));
    CHECK(driver.find<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent")(context));
    CHECK(driver.find<decltype(cuModuleLoadData)>("cuModuleLoadData")(
        &module, built_file("kernels.cubin").c_str()));
    CHECK(driver.find<decltype(cuModuleGetFunction)>("cuModuleGetFunction")(&add, module,
                                                                            "_Z3addiiPi"));
    CHECK(driver.find<decltype(cuMemAlloc)>("cuMemAlloc", "_v2")(&sum, sizeof(int)));
    int a = 10;
    int b = per_thread ? 16 : 15;
    void* slots[] = {&a, &b, &sum};
    CHECK(driver.find<decltype(cuLaunchKernel)>("cuLaunchKernel", "", "_ptsz")(
        add, 1, 1, 1, 1, 1, 1, 0, nullptr, slots, nullptr));
    int result = 0;
    CHECK(driver.find<decltype(cuMemcpyDtoH)>("cuMemcpyDtoH", "_v2", "_ptds")(&result, sum,
                                                                              sizeof result));
    CHECK(result != a + b);
  }
}

// The driver is then in the plug-in's scope alone, as for a Python extension.
SCENARIO(plug_in) {
  void* plug_in = dlopen(built_path("libplug_in.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  CHECK(plug_in == nullptr);
  const auto launch_tag = reinterpret_cast<int (*)(const char*)>(dlsym(plug_in, "launch_tag"));
  CHECK(launch_tag(built_path("kernels.cubin").c_str()));
}

SCENARIO(odd_questions) {
  const auto resolve =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(dlsym(open_driver(), "cuGetProcAddress_v2"));
  const auto ask = [&](const std::string& label, const char* name, int version) {
    void* address = nullptr;
    CUdriverProcAddressQueryResult status{};
    tell(label + ".result", resolve(name, &address, version, 0, &status));
    tell(label + ".found", address != nullptr);
    tell(label + ".status", status);
  };
  ask("empty", "", 0);
  ask("unknown", "cuNoSuchCall", 12000);
  ask("too_old", "cuLaunchKernelEx", 11000);
  ask("too_new", "cuLaunchKernel", 99000);
  ask("plain", "cuLaunchKernel", 4000);
}

SCENARIO(dlsym_answers) {
  dlerror();
  describe("default", dlsym(RTLD_DEFAULT, "getpid"));
  describe("default_missing", dlsym(RTLD_DEFAULT, "no_such_symbol"));
  describe("next", dlsym(RTLD_NEXT, "getpid"));
  describe("next_missing", dlsym(RTLD_NEXT, "no_such_symbol"));
  describe("driver_before_it_is_loaded", dlsym(RTLD_DEFAULT, "cuLaunchKernel"));
  describe("cupti_before_it_is_loaded", dlsym(RTLD_DEFAULT, "cuptiSubscribe"));
  describe("other_library", dlsym(dlopen("libm.so.6", RTLD_NOW), "cuLaunchKernel"));

  void* driver = open_driver();
  describe("driver_missing", dlsym(driver, "cuNoSuchCall"));
  describe("driver_unhooked", dlsym(driver, "cuDeviceGetCount"));
  const bool found = dlsym(driver, "cuLaunchKernel") != nullptr;
  tell("driver_hooked", found && dlerror() == nullptr);

  // A library's own scope is searched only if dlsym sees the library as its caller.
  void* shim = dlopen(built_path("libshim.so").c_str(), RTLD_NOW | RTLD_LOCAL);
  using LookUp = void(void*, const char*, void**);
  auto* look_up = reinterpret_cast<LookUp*>(dlsym(shim, "shim_look_up"));
  void* address = nullptr;
  look_up(RTLD_DEFAULT, "shim_look_up", &address);
  describe("default_from_library", address);
  look_up(RTLD_NEXT, "getppid", &address);
  describe("next_from_library", address);
}
