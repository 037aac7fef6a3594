// The driver, for the commands in which cudatap itself runs kernels.
#pragma once

#include <cuda.h>

#include <string>

namespace cudatap {

class OwnDriver {
 public:
  // Throws Error where there is none.
  OwnDriver();

  // As the loader found it.
  std::string path() const;

  template <class Function, class... Arguments>
  CUresult attempt(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Function*>(find(name))(arguments...);
  }
  // Throws Error unless it succeeds.
  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    require(name, attempt<Function>(name, arguments...));
  }

 private:
  void* find(const char* name) const;
  static void require(const char* name, CUresult result);

  void* library_;
};

// Names are given with their versions, as the library exports them.
#define CUDATAP_CALL(driver, name, ...) (driver).call<decltype(name)>(#name, __VA_ARGS__)
#define CUDATAP_ATTEMPT(driver, name, ...) (driver).attempt<decltype(name)>(#name, __VA_ARGS__)

// 90 for sm_90.
unsigned architecture_of(const OwnDriver& driver, CUdevice device);

}  // namespace cudatap
