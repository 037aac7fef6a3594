#include "interposer/cupti/kernel_trace.h"

#include <cupti_driver_cbid.h>

#include <atomic>
#include <cstdlib>

#include "common/base/kernel_pattern.h"
#include "interposer/cupti/subscription.h"

namespace cudatap {
namespace {

constexpr size_t kBufferSize = size_t{1} << 20;
// A crash loses only what CUPTI has not handed over.
constexpr uint32_t kFlushPeriodMs = 200;
constexpr size_t kMostMissingNames = 10;

// Later versions of this record keep its fields in place.
using KernelActivity = CUpti_ActivityKernel9;

std::atomic<KernelTrace*> the_trace = nullptr;

}  // namespace

void KernelTrace::start(CUpti_SubscriberHandle subscriber) {
  the_trace = this;
  for (const CUpti_CallbackId launch :
       {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernelMultiDevice,
        CUPTI_DRIVER_TRACE_CBID_cuLaunch, CUPTI_DRIVER_TRACE_CBID_cuLaunchGrid,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchGridAsync}) {
    api_.check(api_.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, launch));
  }
  api_.check(api_.register_buffers(lend_buffer, take_buffer));
  api_.check(api_.enable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  api_.flush_period(kFlushPeriodMs);
}

void KernelTrace::on_launch_call(const CUpti_CallbackData& call) {
  const std::lock_guard lock(mutex_);
  if (call.callbackSite == CUPTI_API_ENTER) {
    ForwardedLaunch::for_each(
        [&](uint64_t number) { awaited_.emplace(call.correlationId, number); });
  } else if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
    awaited_.erase(call.correlationId);
    rejected_.insert(call.correlationId);
  }
}

void KernelTrace::stop(bool at_exit) {
  const bool flushed = api_.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED) == CUPTI_SUCCESS;
  size_t dropped = 0;
  api_.dropped_records(nullptr, 0, &dropped);
  if (!at_exit) {
    api_.disable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    api_.flush_period(0);
  }
  const std::lock_guard lock(mutex_);
  // A launch that CUPTI never reported shows that its count has holes.
  tally_.finished = at_exit && flushed && dropped == 0 && awaited_.empty();
  late_.append(tally_);
}

void KernelTrace::lend_buffer(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(kBufferSize));
  *size = *buffer != nullptr ? kBufferSize : 0;
  *most_records = 0;
}

void KernelTrace::take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  KernelTrace& trace = *the_trace;
  try {
    if (!trace.recording_.stopped()) trace.read_records(buffer, used);
  } catch (const std::exception& failure) {
    trace.recording_.stop(failure);
  }
  std::free(buffer);
}

void KernelTrace::read_records(uint8_t* buffer, size_t used) {
  uint64_t cupti_now = 0;
  api_.timestamp(&cupti_now);
  const uint64_t to_monotonic = monotonic_time() - cupti_now;
  const Control& control = recording_.control();

  CUpti_Activity* record = nullptr;
  while (api_.next_record(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    const auto& kernel = *reinterpret_cast<const KernelActivity*>(record);
    if (kernel.graphId != 0) continue;
    const std::lock_guard lock(mutex_);
    if (rejected_.erase(kernel.correlationId) != 0) continue;
    ++tally_.kernels;
    const auto launch = awaited_.find(kernel.correlationId);
    if (launch == awaited_.end()) {
      ++tally_.missing;
      const std::string name = kernel.name != nullptr ? kernel.name : "a kernel";
      if (missing_names_.size() < kMostMissingNames && missing_names_.insert(name).second) {
        late_.remark(segment::Remark::Kind::missed,
                     "CUPTI saw " + demangle(name) + " run, but cudatap did not see its launch");
      }
      continue;
    }
    // A kernel that was still running at a forced flush has no times.
    if (control.timing != 0 && launch->second != ForwardedLaunch::kFilteredOut &&
        kernel.start != 0 && kernel.end >= kernel.start) {
      late_.append(
          segment::Timing{launch->second, kernel.start + to_monotonic, kernel.end + to_monotonic});
    }
    awaited_.erase(launch);
  }
  const std::lock_guard lock(mutex_);
  late_.append(tally_);
}

}  // namespace cudatap
