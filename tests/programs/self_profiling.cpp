// Scenarios of a program that uses CUPTI itself, as torch.profiler does.

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>

#include <atomic>

#include "gpu.h"

namespace {

std::atomic<int> callbacks = 0;
std::atomic<int> activities = 0;

void lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *size = 1 << 20;
  *buffer = new uint8_t[*size];
  *most_records = 0;
}

void take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) ++activities;
  }
  delete[] buffer;
}

void count_launch(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* data) {
  if (static_cast<const CUpti_CallbackData*>(data)->callbackSite == CUPTI_API_ENTER) ++callbacks;
}

void subscribe(decltype(cuptiSubscribe)* call) {
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUptiResult result = call(&subscriber, count_launch, nullptr);
  tell("subscribe", result);
  if (result != CUPTI_SUCCESS) return;
  CHECK(cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                            CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel));
}

// Loads PTX, for which cudatap would want CUPTI.
void launch_twice() {
  CUfunction tag = function(load("kernels.ptx"), "tag");
  launch(tag, 0, 0);
  launch(tag, 0, 1);
  CHECK(cuCtxSynchronize());
}

}  // namespace

// HOW: launches twice, starts to profile, and launches twice more.
SCENARIO(profile) {
  start();
  launch_twice();
  if (word(0) == "linked") subscribe(cuptiSubscribe);
  if (word(0) == "dlsym") {
    void* cupti = dlopen("libcupti.so.13", RTLD_NOW);
    subscribe(reinterpret_cast<decltype(cuptiSubscribe)*>(dlsym(cupti, "cuptiSubscribe")));
  }
  if (word(0) == "activity") {
    CHECK(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
    CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  }
  launch_twice();
  if (word(0) == "activity") CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  tell("kernels", callbacks + activities);
}

SCENARIO(profile_from_the_start) {
  subscribe(cuptiSubscribe);
  start();
  launch_twice();
  tell("kernels", callbacks);
}
