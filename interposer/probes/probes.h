// For `cudatap probe`: launches patched kernels in place of those that the filters select.
#pragma once

#include <map>
#include <set>

#include "interposer/probes/kernel_copy.h"
#include "interposer/probes/readable_ranges.h"

namespace cudatap {

// A launch that the filters select, and whose record is written.
struct LaunchToProbe {
  const LaunchRequest& request;
  const KernelRef& kernel;
  const StreamRef& stream;
  uint64_t number;
};

class Probes {
 public:
  // Null unless the recording has probes. It lasts as the recorder does.
  static Probes* of(Recorder& recorder) { return recorder.has_probes ? &made(recorder) : nullptr; }

  // Returns what the launch gave. Where the patched kernel cannot take it, that is what
  // `launch_original` gives, so the program gets the driver's own word on its mistakes.
  template <class LaunchOriginal>
  CUresult launch(const LaunchToProbe& launch, const LaunchOriginal& launch_original) {
    const std::optional<std::string> why_not = launch_patched(launch);
    if (!why_not) return CUDA_SUCCESS;
    const CUresult result = recorder_.admit(launch_original);
    if (result == CUDA_SUCCESS) ran_unprobed(launch.request.function, launch.stream, *why_not);
    return result;
  }

  // Loads the patched kernel ahead of its launch.
  void prepare(CUfunction handle, const KernelRef& kernel, const StreamRef& stream);
  // Counts the launch, and tells cudatap a reason that is new and not empty.
  void ran_unprobed(CUfunction handle, const StreamRef& stream, const std::string& why);
  void tell(const std::string& kernel, const std::string& why);

  // Call these once the driver has taken the change.
  void attribute_changed() { attribute_changes_.fetch_add(1); }
  void cache_changed(CUfunction handle, CUfunc_cache cache);

  // Call these before the driver does.
  void unloading(const LoadedImage* image);
  // Keep the result until the context has ended: the GPU may still write to its ring. One that goes
  // on under a new id gets its patched kernels anew, and its old ring to `keep`.
  std::shared_ptr<ContextLog> forget_context(uint32_t context);
  void keep(std::shared_ptr<ContextLog> log);

  const ProbeDriver driver;
  ReadableRanges memory{driver};

 private:
  friend class Recorder;

  // What is known of one kernel in one context.
  struct Swap {
    std::mutex mutex;
    // The fields below are final from then on.
    std::atomic<bool> is_settled = false;
    std::optional<KernelCopy> copy;
    std::string why_not;

    KernelOrigin origin;
    CUcontext context = nullptr;
    bool was_asked = false;
    std::optional<PatchedImage> image;
    std::atomic<uint64_t> attribute_changes = 0;
  };

  [[gnu::noinline]] static Probes& made(Recorder& recorder);
  explicit Probes(Recorder& recorder);

  // Empty if it ran.
  [[gnu::noinline]] std::optional<std::string> launch_patched(const LaunchToProbe& launch);
  CUresult launch_copy(Swap& swap, const LaunchToProbe& launch, const Arguments& arguments);
  std::shared_ptr<Swap> swap_for(CUfunction handle, const KernelRef& kernel,
                                 const StreamRef& stream);
  // False where it may go better at a later launch.
  bool settle(Swap& swap, const KernelRef& kernel, const StreamRef& stream);
  void add_variable(const Module& module, CUdeviceptr address, size_t size);
  Hash cubin_for_ptx(const KernelOrigin& origin);
  std::optional<PatchedImage> ask_for(const KernelOrigin& origin, const KernelRef& kernel);
  bool is_foreign(const KernelRef& kernel, const StreamRef& stream);
  std::shared_ptr<ContextLog> log_of(uint32_t context);
  void follow_attributes(Swap& swap);

  Recorder& recorder_;
  ProbeClient client_;
  std::atomic<uint64_t> attribute_changes_ = 1;
  std::mutex ptx_mutex_;
  // By module.
  std::map<uint32_t, Hash> compiled_;
  // It is held while a log is set up.
  std::mutex log_mutex_;
  std::map<uint32_t, std::shared_ptr<ContextLog>> logs_;
  std::map<uint32_t, std::string> log_failures_;
  std::vector<std::shared_ptr<ContextLog>> kept_logs_;
  std::mutex mutex_;
  std::map<std::pair<CUfunction, uint32_t>, std::shared_ptr<Swap>> swaps_;
  // By name, since one kernel has many handles.
  std::map<std::string, CUfunc_cache> caches_;
  std::set<std::pair<std::string, std::string>> told_;
};

}  // namespace cudatap
