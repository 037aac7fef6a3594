// For --capture: has cudatap save what a launch can reach, before it and after it.
#pragma once

#include <map>

#include "common/format/saving_protocol.h"
#include "interposer/capture/launch.h"

namespace cudatap {

// A launch whose record is written, and which will run.
struct LaunchToSave {
  const LaunchRequest& request;
  const KernelRef& kernel;
  const StreamRef& stream;
  uint64_t number;
  bool is_node = false;
};

// What a process keeps from one saved launch to the next.
class Saver {
 public:
  // It lasts as the recorder does.
  [[gnu::noinline]] static Saver& of(Recorder& recorder);

  // For a launch that the filters select: whether it is to be saved. Call it once for each.
  static bool takes(const KernelRef& kernel, Control& control) {
    if (!kernel.is_to_save) return false;
    const uint64_t index = control.launches_to_save.fetch_add(1, std::memory_order_relaxed);
    return index >= control.capture_skip && index - control.capture_skip < control.capture_count;
  }

  // Tells cudatap that the launch cannot be saved.
  void refuse(uint64_t launch, const std::string& why) const;

 private:
  friend class Recorder;
  friend class SavedLaunch;

  explicit Saver(Recorder& recorder) : recorder_(recorder) {}

  Tail wish_for(const LaunchToSave& launch, const std::string& doubt);
  Hash ptx_of(const Module& module, const LaunchToSave& launch, const std::string& kernel);
  void serve_reads(const Descriptor& socket, CUstream stream);
  std::byte* staging(Descriptor passed);
  saving_protocol::Reading begin_read(const saving_protocol::Read& read, std::byte* staging,
                                      CUstream stream) const;
  CUresult state_of(CUstream stream) const;

  Recorder& recorder_;
  const WaitDriver driver_;
  std::mutex mutex_;
  Mapping staging_;
  // By module.
  std::map<uint32_t, Hash> ptx_;
};

// Construct it before the launch is forwarded. While it lives, other threads' launches wait, and
// this one must not ask to be admitted. Neither throws Error: what fails is only not saved.
class SavedLaunch {
 public:
  [[gnu::noinline]] SavedLaunch(Recorder& recorder, const LaunchToSave& launch);

  [[gnu::noinline]] void returned(CUresult result);

 private:
  void save_inputs(const LaunchToSave& launch);
  saving_protocol::Ending await_end();

  Saver& saver_;
  StreamRef stream_;
  IdleWait::Idleness idleness_;
  // Closed where there is nothing more to save.
  Descriptor socket_;
};

}  // namespace cudatap
