// What cuParamSet* and cuFuncSet* have stored in a function, for cuLaunchGrid and its kin.
#pragma once

#include <cuda.h>

#include <array>
#include <mutex>
#include <unordered_map>

#include "common/base/bytes.h"

namespace cudatap {

class LegacyLaunchState {
 public:
  struct Setup {
    std::array<uint32_t, 3> block{};
    uint32_t shared = 0;
    ByteBuffer parameters;
    size_t parameter_size = 0;
  };

  template <class Change>
  void change(CUfunction function, const Change& apply) {
    const std::lock_guard lock(mutex_);
    apply(setups_[function]);
  }

  Setup of(CUfunction function) {
    const std::lock_guard lock(mutex_);
    return setups_[function];
  }

 private:
  std::mutex mutex_;
  std::unordered_map<CUfunction, Setup> setups_;
};

}  // namespace cudatap
