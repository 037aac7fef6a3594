#include "cmd/own_driver/own_driver.h"

#include <dlfcn.h>
#include <link.h>

#include "common/base/error.h"
#include "common/driver/result_name.h"

namespace cudatap {

OwnDriver::OwnDriver() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
  if (library_ == nullptr) throw Error(std::string("cannot open the driver: ") + dlerror());
}

std::string OwnDriver::path() const {
  const link_map* object = nullptr;
  return dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&object)) == 0 ? object->l_name : "";
}

void* OwnDriver::find(const char* name) const {
  void* function = dlsym(library_, name);
  if (function == nullptr) throw Error(std::string("the driver has no ") + name);
  return function;
}

void OwnDriver::require(const char* name, CUresult result) {
  if (result != CUDA_SUCCESS) throw Error(name + (" failed with " + result_name(result)));
}

unsigned architecture_of(const OwnDriver& driver, CUdevice device) {
  int major = 0;
  int minor = 0;
  CUDATAP_CALL(driver, cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
               device);
  CUDATAP_CALL(driver, cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
               device);
  return major * 10 + minor;
}

}  // namespace cudatap
