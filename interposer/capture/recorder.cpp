#include "interposer/capture/recorder.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>

#include "common/base/error.h"
#include "common/format/ranks.h"
#include "interposer/driver/mapped_file.h"

namespace cudatap {
namespace {

// With those for the rank, the only variables that a run stores. Any other may be a secret.
constexpr std::array kSettingVariables = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                          "CUDA_LAUNCH_BLOCKING", "CUDA_MODULE_LOADING",
                                          "CUDA_FORCE_PTX_JIT"};

constinit std::atomic<Recorder*> the_recorder = nullptr;
constinit std::mutex creation;

std::string executable_path() {
  std::array<char, PATH_MAX> path{};
  return readlink(own_proc_file("exe").c_str(), path.data(), path.size() - 1) > 0 ? path.data()
                                                                                  : "";
}

// Each argument ends in NUL.
std::string command_line() {
  try {
    std::string arguments = read_file(own_proc_file("cmdline"));
    if (!arguments.ends_with('\0')) arguments += '\0';
    return arguments;
  } catch (const SystemError&) {
    return program_invocation_name + std::string(1, '\0');
  }
}

}  // namespace

Recorder::Recorder(const Recording& joined)
    : recording(joined),
      control(joined.control()),
      process(control.processes.fetch_add(1)),
      calls(joined, calls_prefix(joined.folder(), process)),
      late(joined, late_prefix(joined.folder(), process)),
      threads(calls),
      contexts(driver, calls),
      cupti(joined, late),
      images(contexts, cupti),
      modules(driver, calls, threads),
      kernels(joined, driver, calls, images, modules),
      launch_targets(driver, threads, contexts, kernels),
      ring(driver, late, ring_path(joined.folder(), process)),
      sites(joined, calls),
      host_memory(calls),
      hasher(joined, driver, calls, late, process),
      crash_watch(control.watches_crashes != 0
                      ? std::make_unique<CrashWatch>(joined, calls, process)
                      : nullptr),
      idle_wait(has_probes || saves_launches ? std::make_unique<IdleWait>(contexts) : nullptr) {
  record_process();
  hasher.follow(modules);
  if (crash_watch)
    images.before_loading = [this](const void* handle) { crash_watch->await_load(handle); };
}

void Recorder::record_process() {
  const std::string arguments = command_line();
  segment::Process record{.pid = getpid(),
                          .parent_pid = getppid(),
                          .arguments = static_cast<uint32_t>(std::ranges::count(arguments, '\0'))};
  driver.version(&record.driver_version);
  Tail tail;
  tail.add_string(executable_path()).add_string({arguments.data(), arguments.size() - 1});
  std::vector<const char*> names(kSettingVariables.begin(), kSettingVariables.end());
  for (const auto& [rank, size] : kRankVariables) {
    names.push_back(rank);
    if (size != nullptr) names.push_back(size);
  }
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) {
      tail.add_string(std::string(name) + '=' + value);
      ++record.variables;
    }
  }
  calls.append(record, tail.bytes());
}

Recorder* Recorder::existing() {
  return the_recorder.load(std::memory_order_acquire);
}

Recorder* Recorder::active() {
  Recorder* recorder = existing();
  if (recorder == nullptr) return create();
  return recorder->control.stop.load(std::memory_order_relaxed) == StopCause::none ? recorder
                                                                                   : nullptr;
}

Recorder* Recorder::create() {
  const Recording* recording = Recording::joined();
  if (recording == nullptr || recording->stopped() || loaded_driver() == nullptr) return nullptr;
  const std::lock_guard lock(creation);
  try {
    if (existing() == nullptr) the_recorder = new Recorder(*recording);
  } catch (const std::exception& failure) {
    recording->stop(failure);
  }
  return existing();
}

void Recorder::abandon() {
  the_recorder = nullptr;
  new (&creation) std::mutex;
  CrashWatch::forget_dumps();
}

void Recorder::note_fault(const char* name, CUresult result) {
  const uint32_t context = contexts.current().id;
  const std::lock_guard lock(faults_mutex_);
  if (!faulted_contexts_.insert(context).second) return;
  const uint32_t thread = threads.current();
  sites.note(thread);
  calls.append(segment::Fault{thread, context, static_cast<uint32_t>(result)},
               Tail().add_string(name).bytes());
}

void Recorder::forget_stream(CUstream stream) {
  contexts.forget_stream(stream);
  LaunchTargets::forget_all();
}

void Recorder::forget_kernels_of(const LoadedImage* image) {
  kernels.forget_image(image);
  hasher.unloading(image);
  LaunchTargets::forget_all();
}

void Recorder::note_cluster_size_of(CUfunction handle) {
  kernels.note_cluster_size_of(handle);
  LaunchTargets::forget_all();
}

std::optional<uint32_t> Recorder::forget_context(CUcontext context) {
  const std::optional<uint32_t> id = contexts.forget_context(context);
  if (id) kernels.forget_context(*id);
  if (id && idle_wait) idle_wait->forget_context(*id);
  if (id && crash_watch) crash_watch->context_ends(*id);
  LaunchTargets::forget_all();
  return id;
}

}  // namespace cudatap
