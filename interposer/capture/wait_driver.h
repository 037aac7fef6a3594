// The driver's functions with which the library waits for the GPU, and the end that each wait has.
#pragma once

#include <chrono>
#include <string>
#include <thread>

#include "common/base/error.h"
#include "interposer/driver/driver.h"

namespace cudatap {

struct WaitDriver : Driver {
  F<PFN_cuGetErrorName_v6000> error_name{"cuGetErrorName"};
  F<PFN_cuEventQuery_v2000> query_event{"cuEventQuery"};
  F<PFN_cuCtxRecordEvent_v12050> record_context{"cuCtxRecordEvent"};

  // "the driver could not WHAT: CUDA_ERROR_OUT_OF_MEMORY"
  std::string failure(CUresult result, const char* what) const {
    const char* name = nullptr;
    error_name(result, &name);
    return std::string("the driver could not ") + what + ": " +
           (name != nullptr ? name : "error " + std::to_string(result));
  }
  void require(CUresult result, const char* what) const {
    if (result != CUDA_SUCCESS) throw Error(failure(result, what));
  }
};

// What runs on the GPU may be waiting for the thread that waits for it, so every wait has an end.
inline constexpr std::chrono::seconds kLongestWaitForGpu{10};

template <class IsDone>
bool comes_in_time(const IsDone& is_done, std::chrono::milliseconds longest = kLongestWaitForGpu) {
  const auto start = std::chrono::steady_clock::now();
  while (!is_done()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > longest) return false;
    std::this_thread::sleep_for(waited / 16);
  }
  return true;
}

}  // namespace cudatap
