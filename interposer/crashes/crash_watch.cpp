#include "interposer/crashes/crash_watch.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "common/base/error.h"
#include "common/base/signals_blocked.h"
#include "common/core_dump/core_dump.h"
#include "common/format/results.h"
#include "interposer/crashes/rescue.h"
#include "interposer/driver/dynamic_loader.h"

namespace cudatap {
namespace {

using namespace std::chrono_literals;

// CUCoredumpGenerationFlags, which cuda.h has from 12.5 on.
constexpr uint32_t kSkipGlobalMemory = 1 << 1;
constexpr uint32_t kSkipSharedMemory = 1 << 2;
constexpr uint32_t kSkipLocalMemory = 1 << 3;
constexpr uint32_t kSkipAbort = 1 << 4;
constexpr uint32_t kSkipConstantBanks = 1 << 5;

// Where the GPU runs on, the error comes 25 ms after the dump, on a busy one after half a second.
constexpr auto kPatienceForError = 10s;
// From the debugger's load to the opening of the FIFO.
constexpr auto kPatienceForDump = 5s;
// For cudatap to end the program.
constexpr auto kPatienceAfterTimeout = 30s;

bool needs_no_context(std::string_view call) {
  return call == "cuInit" || call.starts_with("cuGetProcAddress");
}

// These succeed also in a context that has faulted.
bool outlasts_fault(std::string_view call) {
  return needs_no_context(call) || call.starts_with("cuCtxDestroy") ||
         call.starts_with("cuCtxDetach") || call.starts_with("cuDevicePrimaryCtx");
}

// One that the driver has taken may be the very launch that faulted.
bool only_queues(std::string_view call) {
  return (call.starts_with("cuLaunch") || call.starts_with("cuGraphLaunch")) && !launches_block();
}

// These change nothing, and may wait for another context than their thread's.
bool only_waits(std::string_view call) {
  return call.starts_with("cuStreamSynchronize") || call.starts_with("cuStreamQuery") ||
         call == "cuEventSynchronize" || call == "cuEventQuery" ||
         call.starts_with("cuCtxSynchronize");
}

}  // namespace

void CrashWatch::note(const std::string& message) {
  calls_.remark(segment::Remark::Kind::note, message);
}

bool CrashWatch::set_flags() {
  uint32_t flags = kSkipAbort;
  if (recording_.control().crash == 0) {
    flags |= kSkipGlobalMemory | kSkipSharedMemory | kSkipLocalMemory;
  }
  if (!dumps_memory_) flags |= kSkipGlobalMemory;
  // Else driver 580 breaks the dump off among the banks.
  if ((flags & kSkipGlobalMemory) != 0) flags |= kSkipConstantBanks;
  size_t size = sizeof flags;
  // CU_COREDUMP_GENERATION_FLAGS
  constexpr auto kFlags = static_cast<CUcoredumpSettings>(CU_COREDUMP_PIPE + 1);
  return driver_.set_dump_attribute.ok(kFlags, &flags, &size);
}

void CrashWatch::start() {
  std::call_once(started_, [this] {
    std::string path = ring_path(recording_.folder(), process_) + ".dump";
    // The driver would take a percent sign in the name of the run for a pattern.
    const std::unique_ptr<char, decltype(&free)> ring(
        realpath((recording_.folder() + kRingFolder).c_str(), nullptr), &free);
    if (ring) path = ring.get() + path.substr(path.rfind('/'));
    bool yes = true;
    size_t path_size = path.size() + 1;
    size_t yes_size = sizeof yes;
    if (mkfifo(path.c_str(), S_IRUSR | S_IWUSR) != 0 || !set_flags()) {
      return note("there will be no GPU core dump: that takes a driver for CUDA 12.5 or later");
    }
    started_watch_ = this;
    {
      // The program's signals are not for this thread, nor for those that it starts.
      const SignalsBlocked blocked;
      std::thread([this, path] { watch(path); }).detach();
    }
    if (!driver_.set_dump_attribute.ok(CU_COREDUMP_FILE, path.data(), &path_size) ||
        (recording_.control().crash != 0 &&
         !driver_.set_dump_attribute.ok(CU_COREDUMP_ENABLE_ON_EXCEPTION, &yes, &yes_size))) {
      return note(
          "there will be no GPU core dump: the driver refused that, as it does under a debugger");
    }
    if (recording_.control().crash == 0) return;
    __atomic_store_n(&lookup_listener, &hear_lookup, __ATOMIC_RELEASE);
    if (launches_block()) {
      note(
          "with CUDA_LAUNCH_BLOCKING=1 a fault leaves only the core dump's own memory; --crash "
          "needs no such setting to name the launch");
    }
  });
}

void CrashWatch::forget_dumps() {
  dumps_ = 0;
  lookup_listener = nullptr;
}

void CrashWatch::hear_lookup(void* handle) {
  const link_map* library = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0 ||
      std::strstr(library->l_name, kDebuggerLibrary) == nullptr)
    return;
  __atomic_store_n(&lookup_listener, nullptr, __ATOMIC_RELEASE);
  CrashWatch& watch = *started_watch_;
  const std::lock_guard lock(watch.settling_);
  if (dumps() != 0) return;
  watch.is_announced_ = true;
  ++dumps_;
}

uint32_t CrashWatch::begin_dump() {
  const std::lock_guard lock(settling_);
  return std::exchange(is_announced_, false) ? dumps() : ++dumps_;
}

ContextProgress* CrashWatch::progress_of(const StreamRef& stream) {
  if (!stream.settled) return nullptr;
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = contexts_.try_emplace(stream.context.id);
  if (is_new) {
    const std::string path = ring_path(recording_.folder(), process_) + crashes::kProgressInfix +
                             std::to_string(stream.context.id);
    try {
      entry->second = std::make_shared<ContextProgress>(driver_, stream.context.handle, path,
                                                        recording_.control().crash != 0);
    } catch (const Error& failure) {
      unlink(path.c_str());
      note(std::string("it is not known which launches of a context finished: ") + failure.what());
    }
  }
  return entry->second.get();
}

void CrashWatch::follow(const StreamRef& stream, std::optional<ContextProgress::Mark>& mark) {
  if (ContextProgress* progress = progress_of(stream)) mark.emplace(*progress, stream);
  // A dump can have begun while the mark waited. A launch in its course keeps memory from being
  // saved.
  if (dumps() != 0) settle();
}

void CrashWatch::context_ends(uint32_t context) {
  const std::lock_guard lock(mutex_);
  auto entry = contexts_.extract(context);
  if (entry && entry.mapped()) ended_contexts_.insert(std::move(entry));
}

void CrashWatch::context_ended(uint32_t context) {
  const std::lock_guard lock(mutex_);
  const auto entry = ended_contexts_.find(context);
  if (entry != ended_contexts_.end()) entry->second->note_end();
}

CrashWatch::Contexts CrashWatch::live_contexts() {
  const std::lock_guard lock(mutex_);
  Contexts live;
  for (const auto& entry : contexts_) {
    if (entry.second) live.push_back(entry.second);
  }
  return live;
}

void CrashWatch::await_context() {
  CUcontext current = nullptr;
  if (recording_.control().crash == 0 || !driver_.current_context.ok(&current)) return;
  for (const auto& context : live_contexts()) {
    if (context->context() == current) context->await_launches();
  }
  if (dumps() != 0) settle();
}

void CrashWatch::await_load(const void* handle) {
  // Then all kernels were loaded with their library.
  CUmoduleLoadingMode mode{};
  if (handle != nullptr && driver_.module_loading_mode.ok(&mode) && mode == CU_MODULE_EAGER_LOADING)
    return;
  CUcontext current = nullptr;
  driver_.current_context(&current);
  if (const std::lock_guard lock(mutex_);
      handle != nullptr && !loaded_.emplace(handle, current).second)
    return;
  await_context();
}

void CrashWatch::await_copy(const segment::Copy& copy, const StreamRef& stream) {
  if (recording_.control().crash == 0 || copy.width == 0) return;
  const auto is_pageable = [this](const segment::CopySide& side) {
    unsigned type = 0;
    return (side.memory == MemoryKind::host || side.memory == MemoryKind::unified) &&
           !driver_.pointer_attribute.ok(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, side.address);
  };
  const bool has_host = copy.to.memory == MemoryKind::host || copy.from.memory == MemoryKind::host;
  const bool waits = copy.submission.async != 0
                         ? is_pageable(copy.to)
                         : has_host || is_pageable(copy.to) || is_pageable(copy.from);
  if (!waits) return;
  const RelaxedCaptureScope relaxed(driver_);
  driver_.finish_stream(stream.handle);
  if (dumps() != 0) settle();
}

void CrashWatch::allocated(const segment::Allocation& allocation) {
  if (!crashes::is_in_dump(allocation.kind)) return;
  const std::lock_guard lock(sizes_mutex_);
  total_size_ += allocation.size - std::exchange(sizes_[allocation.address], allocation.size);
  if (total_size_ > recording_.control().max_dump && dumps_memory_.exchange(false)) set_flags();
}

void CrashWatch::freeing(uint64_t address) {
  const std::lock_guard lock(sizes_mutex_);
  const auto entry = sizes_.extract(address);
  if (entry) total_size_ -= entry.mapped();
  if (total_size_ <= recording_.control().max_dump && !dumps_memory_.exchange(true)) set_flags();
}

void CrashWatch::watch(const std::string& path) {
  pthread_setname_np(pthread_self(), "cudatap-crash");
  // Its calls must not invalidate a capture of the program's.
  const RelaxedCaptureScope relaxed(driver_);
  for (;;) {
    Descriptor pipe(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (pipe.fd() >= 0) {
      take_dump(std::move(pipe));
    } else if (errno != EINTR) {
      return;
    }
  }
}

void CrashWatch::keep_dump(DumpPipe& pipe, const Contexts& contexts) {
  const Control& control = recording_.control();
  const std::string core = crashes::file_of(recording_.folder(), process_, crashes::kCoreSuffix);
  for (const auto& context : contexts) context->freeze();
  try {
    File(crashes::file_of(recording_.folder(), process_, crashes::kStoppedSuffix),
         O_WRONLY | O_CREAT)
        .write_at(0, bytes_of(crashes::Stop{getpid(), dumps_memory_, monotonic_time()}));
    if (control.crash != 0) rescue_memory(recording_, process_, contexts);
  } catch (const std::exception&) {
    // cudatap finds no memory, and says so.
  }
  // A dump so short that it fits the pipe has not waited for all this.
  if (!pipe.is_still_written()) {
    for (const auto& context : contexts) context->disown();
    unlink(crashes::file_of(recording_.folder(), process_, crashes::kMemorySuffix).c_str());
  }
  pipe.drain(core);
  try {
    const Mapping file(core);
    const core_dump::Dump dump(file.bytes(), core_dump::Dump::Parts::memory);
    was_assertion_ = std::ranges::count(dump.exceptions, core_dump::kAssertion,
                                        &core_dump::Exception::kind) != 0;
  } catch (const std::exception&) {
    // The same for the dump.
  }
}

void CrashWatch::take_dump(Descriptor opened) {
  Control& control = recording_.control();
  const uint32_t number = begin_dump();
  ++control.dumps_begun;
  const Contexts contexts = live_contexts();
  for (const auto& context : contexts) context->end_waits();
  {
    // cudatap ends a program whose time is up.
    const bool is_of_fault = control.timed_out == 0;
    DumpPipe pipe(std::move(opened), is_of_fault);
    std::exchange(has_kept_dump_, true) ? pipe.drain("") : keep_dump(pipe, contexts);
    has_run_on_ = is_of_fault && !pipe.has_failed_last_write();
    if (has_run_on_) ++control.dumps_run_on;
  }
  ++control.dumps_written;

  // None is left to get the error then.
  const bool is_last_context_ending = [this] {
    const std::lock_guard lock(mutex_);
    return contexts_.empty() && !ended_contexts_.empty();
  }();
  if (control.timed_out != 0) std::this_thread::sleep_for(kPatienceAfterTimeout);
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForError;
  while (!is_last_context_ending && std::ranges::none_of(contexts, [](const auto& each) {
    return each->fault() != 0;
  }) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  const std::lock_guard lock(settling_);
  settled_dumps_ = number;
  settled_.notify_all();
}

uint32_t CrashWatch::settle(std::string_view call) {
  CrashWatch& watch = *started_watch_;
  std::unique_lock lock(watch.settling_);
  if (watch.is_announced_ && needs_no_context(call)) return watch.settled_dumps_;
  const auto is_settled = [&watch] { return watch.settled_dumps_ == dumps(); };
  while (!watch.settled_.wait_for(lock, kPatienceForDump, is_settled)) {
    // The debugger was loaded for something else.
    if (!std::exchange(watch.is_announced_, false)) continue;
    watch.settled_dumps_ = dumps();
    watch.settled_.notify_all();
  }
  return watch.settled_dumps_;
}

// A call may have no context, or a green one. Only where the GPU ran on can its success be false.
CUresult CrashWatch::fault_of_current_context() {
  CUcontext current = nullptr;
  driver_.current_context(&current);
  CUresult any = CUDA_SUCCESS;
  for (const auto& context : live_contexts()) {
    if (context->context() == current) return context->fault();
    if (any == CUDA_SUCCESS) any = context->fault();
  }
  return has_run_on_ ? any : CUDA_SUCCESS;
}

bool CrashWatch::must_repeat(const char* name, CUresult result, uint32_t before) {
  return settle(name) != before && started_watch_.load()->has_run_on_ && only_waits(name) &&
         (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY);
}

CUresult CrashWatch::corrected(const char* name, CUresult result, uint32_t before) {
  CrashWatch& watch = *started_watch_;
  const bool was_overtaken = settle(name) != before;
  if (was_overtaken && (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY) &&
      !outlasts_fault(name) && !only_queues(name)) {
    if (const CUresult fault = watch.fault_of_current_context()) result = fault;
  }
  // After a dump the driver has forgotten that the trap was an assertion's.
  return result == kLaunchFailed && watch.was_assertion_ ? CUDA_ERROR_ASSERT : result;
}

}  // namespace cudatap
