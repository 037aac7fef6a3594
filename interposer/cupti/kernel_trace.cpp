#include "interposer/cupti/kernel_trace.h"

#include <cupti_driver_cbid.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <utility>

#include "common/base/kernel_pattern.h"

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
        CUPTI_DRIVER_TRACE_CBID_cuLaunchGridAsync, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
        CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz}) {
    api_.check(api_.enable_callback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, launch));
  }
  api_.check(api_.register_buffers(lend_buffer, take_buffer));
  api_.check(api_.enable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  api_.flush_period(kFlushPeriodMs);
}

void KernelTrace::on_launch_call(const CUpti_CallbackData& call) {
  const std::lock_guard lock(mutex_);
  if (ForwardedLaunch::is_own()) {
    if (call.callbackSite == CUPTI_API_ENTER) uncounted_.insert(call.correlationId);
  } else if (call.callbackSite == CUPTI_API_ENTER) {
    ForwardedLaunch::for_each(
        [&](uint64_t number) { awaited_.emplace(call.correlationId, number); });
    const GraphKernels* graph = ForwardedGraph::current();
    if (graph != nullptr && !graph->all.empty()) awaited_graphs_[call.correlationId] = {*graph};
  } else if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) {
    awaited_.erase(call.correlationId);
    awaited_graphs_.erase(call.correlationId);
    uncounted_.insert(call.correlationId);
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
  tally_.finished =
      at_exit && flushed && dropped == 0 && awaited_.empty() && awaited_graphs_.empty();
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

void KernelTrace::write_timing(uint64_t number, const KernelRun& run) {
  if (recording_.control().timing != 0 && number != ForwardedLaunch::kFilteredOut &&
      run.start != 0) {
    late_.append(segment::Timing{number, run.start, run.end});
  }
}

void KernelTrace::note_missing(const char* kernel) {
  ++tally_.missing;
  const std::string name = kernel != nullptr ? kernel : "a kernel";
  if (missing_names_.size() < kMostMissingNames && missing_names_.insert(name).second) {
    late_.remark(segment::Remark::Kind::missed,
                 "CUPTI saw " + demangle(name) + " run, but cudatap did not see its launch");
  }
}

bool KernelTrace::match_launch(uint32_t correlation, const KernelRun& run) {
  const auto launch = awaited_.find(correlation);
  if (launch == awaited_.end()) return false;
  write_timing(launch->second, run);
  awaited_.erase(launch);
  return true;
}

// A node's record has the correlation id of the graph launch; one in a conditional's body has none.
bool KernelTrace::match_node(uint32_t correlation, const KernelRun& run) {
  const auto graph = awaited_graphs_.find(correlation);
  if (graph == awaited_graphs_.end()) return false;
  graph->second.runs.push_back(run);
  if (graph->second.runs.size() == graph->second.kernels.all.size()) {
    if (recording_.control().timing != 0) time_nodes(graph->second);
    awaited_graphs_.erase(graph);
  }
  return true;
}

void KernelTrace::time_nodes(AwaitedGraph& graph) {
  using Order = GraphKernels::Order;
  const auto& [order, kernels] = graph.kernels;
  if (std::ranges::count(graph.runs, 0, &KernelRun::start) != 0) return;
  std::ranges::sort(graph.runs, {},
                    order == Order::start ? &KernelRun::start : &KernelRun::node_id);
  if (order != Order::unknown &&
      std::ranges::equal(graph.runs, kernels, {}, &KernelRun::grid, &GraphKernels::Kernel::grid)) {
    for (size_t i = 0; i < kernels.size(); ++i) write_timing(kernels[i].number, graph.runs[i]);
  } else if (!std::exchange(has_untimed_graph_, true)) {
    late_.remark(segment::Remark::Kind::note,
                 "--timing has no times for a graph in which CUPTI's records do not tell the nodes "
                 "apart; with --hash its nodes run one by one, and are timed");
  }
}

void KernelTrace::read_records(uint8_t* buffer, size_t used) {
  uint64_t cupti_now = 0;
  api_.timestamp(&cupti_now);
  const uint64_t to_monotonic = monotonic_time() - cupti_now;

  CUpti_Activity* record = nullptr;
  while (api_.next_record(buffer, used, &record) == CUPTI_SUCCESS) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    const auto& kernel = *reinterpret_cast<const KernelActivity*>(record);
    const std::lock_guard lock(mutex_);
    if (uncounted_.erase(kernel.correlationId) != 0) continue;
    ++tally_.kernels;
    // A kernel that was still running at a forced flush has no times.
    const bool is_timed = kernel.start != 0 && kernel.end >= kernel.start;
    const KernelRun run{is_timed ? kernel.start + to_monotonic : 0,
                        kernel.end + to_monotonic,
                        kernel.graphNodeId,
                        {static_cast<uint32_t>(kernel.gridX), static_cast<uint32_t>(kernel.gridY),
                         static_cast<uint32_t>(kernel.gridZ)}};
    const bool is_known = kernel.graphId != 0 ? match_node(kernel.correlationId, run)
                                              : match_launch(kernel.correlationId, run);
    if (!is_known) note_missing(kernel.name);
  }
  const std::lock_guard lock(mutex_);
  late_.append(tally_);
}

}  // namespace cudatap
