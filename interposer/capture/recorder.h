// All that one process keeps for its part of the recording.
#pragma once

#include <set>

#include "interposer/capture/bank_accesses.h"
#include "interposer/capture/constant_ring.h"
#include "interposer/capture/idle_wait.h"
#include "interposer/capture/launch_targets.h"
#include "interposer/capture/legacy_launch_state.h"
#include "interposer/capture/stream_turns.h"
#include "interposer/crashes/crash_watch.h"
#include "interposer/cupti/subscription.h"
#include "interposer/hashing/hasher.h"
#include "interposer/sites/call_sites.h"
#include "interposer/state/host_memory.h"
#include "interposer/state/kernels.h"
#include "interposer/state/waits.h"

namespace cudatap {

class Graphs;
class Probes;
class Saver;

class Recorder {
 public:
  // This process's recorder, made at its first driver call. Null where nothing is being recorded.
  // It is never destroyed, since programs launch kernels from exit handlers.
  static Recorder* active();
  // Null until then.
  static Recorder* existing();
  // In the child of a fork. The parent's recorder is left as it is, since other threads may have
  // held its locks, and the child starts its own.
  static void abandon();

  // Call these before the driver destroys the thing: from then on it may reuse the handles.
  // The first returns the context's id, if it had one.
  std::optional<uint32_t> forget_context(CUcontext context);
  void forget_stream(CUstream stream);
  void forget_kernels_of(const LoadedImage* image);
  // The program has set it.
  void note_cluster_size_of(CUfunction handle);

  // The call `name` has told the program of a fault.
  void note_fault(const char* name, CUresult result);

  // Every launch of a kernel or a graph goes through this, but for one that is being saved.
  template <class Launch>
  CUresult admit(const Launch& launch) {
    return idle_wait ? idle_wait->admit(launch) : launch();
  }

  const Recording& recording;
  Control& control;
  // As in `control`, but off the lines that other processes write to.
  const bool has_probes = control.probes != 0;
  const bool saves_launches = control.saves_launches != 0;
  const bool steps_graphs = control.steps_graphs();
  const Driver driver;
  const uint32_t process;
  Series calls;
  Series late;
  Threads threads;
  Contexts contexts;
  CuptiSubscription cupti;
  Images images;
  Modules modules;
  Kernels kernels;
  LaunchTargets launch_targets;
  ConstantRing ring;
  CallSites sites;
  HostMemory host_memory;
  Hasher hasher;
  // Only where graphs may be run node by node.
  StreamTurns stream_turns{driver};
  BankAccesses bank_accesses;
  LegacyLaunchState legacy_launches;
  Waits waits{calls};
  // Null without --crash and --timeout.
  const std::unique_ptr<CrashWatch> crash_watch;
  // Null without probes and --capture.
  const std::unique_ptr<IdleWait> idle_wait;
  std::atomic<bool> has_multicast = false;
  // The layers above fill these in, with `made_once`.
  std::atomic<Graphs*> graphs = nullptr;
  std::atomic<Probes*> probes = nullptr;
  std::atomic<Saver*> saver = nullptr;

  // Like the recorder, a part is never destroyed.
  template <class Part>
  Part& made_once(std::atomic<Part*>& place) {
    Part* part = place.load(std::memory_order_acquire);
    if (part != nullptr) return *part;
    std::unique_ptr<Part> made(new Part(*this));
    return place.compare_exchange_strong(part, made.get()) ? *made.release() : *part;
  }

 private:
  [[gnu::noinline]] static Recorder* create();
  explicit Recorder(const Recording& joined);
  void record_process();

  std::mutex faults_mutex_;
  std::set<uint32_t> faulted_contexts_;
};

}  // namespace cudatap
