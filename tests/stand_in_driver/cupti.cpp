// A stand-in libcupti: one subscriber, module and launch callbacks, and kernel activity records.

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/stand_in_driver/tool.h"

namespace stand_in {
namespace {

using KernelRecord = CUpti_ActivityKernel9;

constexpr uint64_t kKernelNanoseconds = 1000;

constexpr std::pair<std::string_view, CUpti_CallbackId> kLaunchCalls[] = {
    {"cuLaunchKernel", CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel},
    {"cuLaunchKernel_ptsz", CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz},
    {"cuLaunchKernelEx", CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx},
    {"cuLaunchKernelEx_ptsz", CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz},
    {"cuLaunchCooperativeKernel", CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel},
    {"cuLaunchCooperativeKernel_ptsz", CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz},
    {"cuLaunchCooperativeKernelMultiDevice",
     CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernelMultiDevice},
    {"cuLaunch", CUPTI_DRIVER_TRACE_CBID_cuLaunch},
    {"cuLaunchGrid", CUPTI_DRIVER_TRACE_CBID_cuLaunchGrid},
    {"cuLaunchGridAsync", CUPTI_DRIVER_TRACE_CBID_cuLaunchGridAsync},
    {"cuGraphLaunch", CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch},
    {"cuGraphLaunch_ptsz", CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz},
};

struct State {
  std::mutex mutex;
  CUpti_CallbackFunc callback = nullptr;
  void* user_data = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> enabled;

  CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
  CUpti_BuffersCallbackCompleteFunc return_buffer = nullptr;
  bool tracing = false;
  uint64_t last_start = 0;
  std::vector<KernelRecord> records;
  std::set<std::string> kernel_names;
};

// Never destroyed: tools flush while the process exits.
State& state() {
  static auto* the_state = new State;
  return *the_state;
}

// The real one counts from the epoch too, so a tool has to convert.
uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return uint64_t{1'000'000'000} * time.tv_sec + time.tv_nsec;
}

void call_subscriber(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  std::unique_lock lock(state().mutex);
  if (!state().enabled.contains({domain, id})) return;
  const CUpti_CallbackFunc callback = state().callback;
  void* user_data = state().user_data;
  lock.unlock();
  callback(user_data, domain, id, data);
}

void module_loaded(CUcontext context, uint32_t id, const void* cubin, size_t size) {
  CUpti_ModuleResourceData module = {id, size, static_cast<const char*>(cubin)};
  const CUpti_ResourceData resource = {context, {}, &module};
  call_subscriber(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
}

void api(const char* name, uint32_t correlation, CUresult* result) {
  CUpti_CallbackData data{};
  data.callbackSite = result == nullptr ? CUPTI_API_ENTER : CUPTI_API_EXIT;
  data.functionName = name;
  data.functionReturnValue = result;
  data.correlationId = correlation;
  for (const auto& [launch_name, id] : kLaunchCalls) {
    if (launch_name == name) call_subscriber(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  }
}

void kernel_ran(const KernelRun& run) {
  const std::lock_guard lock(state().mutex);
  if (!state().tracing) return;
  KernelRecord record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = state().kernel_names.insert(run.name).first->c_str();
  record.correlationId = run.correlation;
  record.graphId = run.node != 0 ? 1 : 0;
  record.graphNodeId = run.node;
  record.gridX = static_cast<int32_t>(run.grid[0]);
  record.gridY = static_cast<int32_t>(run.grid[1]);
  record.gridZ = static_cast<int32_t>(run.grid[2]);
  record.start = state().last_start = std::max(now(), state().last_start + 1);
  record.end = record.start + kKernelNanoseconds;
  state().records.push_back(record);
}

constexpr Tool kTool = {module_loaded, api, kernel_ran};

CUpti_SubscriberHandle the_subscriber() {
  return reinterpret_cast<CUpti_SubscriberHandle>(&state());
}

CUptiResult set_tracing(CUpti_ActivityKind kind, bool on) {
  if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) return CUPTI_ERROR_NOT_COMPATIBLE;
  standInAttachTool(&kTool);
  const std::lock_guard lock(state().mutex);
  state().tracing = on;
  return CUPTI_SUCCESS;
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

CUptiResult cuptiGetResultString(CUptiResult result, const char** str) {
  *str = result == CUPTI_SUCCESS ? "CUPTI_SUCCESS" : "CUPTI_ERROR";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* subscriber, CUpti_CallbackFunc callback,
                           void* userdata) {
  standInAttachTool(&kTool);
  const std::lock_guard lock(state().mutex);
  if (state().callback != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  state().callback = callback;
  state().user_data = userdata;
  *subscriber = the_subscriber();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle subscriber) {
  const std::lock_guard lock(state().mutex);
  if (subscriber != the_subscriber() || state().callback == nullptr) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  state().callback = nullptr;
  state().enabled.clear();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid) {
  const std::lock_guard lock(state().mutex);
  if (subscriber != the_subscriber() || state().callback == nullptr) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  state().enabled.erase({domain, cbid});
  if (enable != 0) state().enabled.insert({domain, cbid});
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
  const std::lock_guard lock(state().mutex);
  state().request_buffer = funcBufferRequested;
  state().return_buffer = funcBufferCompleted;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return set_tracing(kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return set_tracing(kind, false);
}

// Records are handed over at a flush only.
CUptiResult cuptiActivityFlushPeriod(uint32_t) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t) {
  std::unique_lock lock(state().mutex);
  const std::vector<KernelRecord> records = std::exchange(state().records, {});
  const auto request_buffer = state().request_buffer;
  const auto return_buffer = state().return_buffer;
  lock.unlock();
  if (request_buffer == nullptr) return CUPTI_ERROR_INVALID_OPERATION;
  for (size_t done = 0; done < records.size();) {
    uint8_t* buffer = nullptr;
    size_t size = 0;
    size_t most_records = 0;
    request_buffer(&buffer, &size, &most_records);
    const size_t count = std::min(records.size() - done, size / sizeof(KernelRecord));
    if (count == 0) return CUPTI_ERROR_OUT_OF_MEMORY;
    std::memcpy(buffer, &records[done], count * sizeof(KernelRecord));
    return_buffer(nullptr, 0, buffer, size, count * sizeof(KernelRecord));
    done += count;
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity** record) {
  uint8_t* next =
      *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + sizeof(KernelRecord);
  if (next >= buffer + validBufferSizeBytes) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  *dropped = 0;
  return CUPTI_SUCCESS;
}
