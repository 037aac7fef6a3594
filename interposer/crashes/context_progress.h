// Tells how far the GPU has come in each stream of one context, by a word that it writes.
#pragma once

#include <atomic>
#include <mutex>

#include "common/format/crashes.h"
#include "interposer/crashes/crash_driver.h"
#include "interposer/state/contexts.h"

namespace cudatap {

class ContextProgress {
 public:
  // One launch, or one of a graph. It keeps other threads out of the stream, so that the numbers
  // there rise.
  class Mark {
   public:
    // With --crash, it waits here where the driver would wait for room in the stream's queue.
    Mark(ContextProgress& progress, const StreamRef& stream);

    // Before the launch is forwarded. `end` is the number after its last.
    [[gnu::noinline]] void queue(uint64_t end);
    // After that.
    [[gnu::noinline]] void follow() const;

   private:
    ContextProgress& progress_;
    StreamRef stream_;
    std::lock_guard<std::mutex> lock_;
  };

  // What the driver refuses throws Error. `saves_memory` sets some aside for `start_copy`.
  ContextProgress(const CrashDriver& driver, CUcontext context, const std::string& path,
                  bool saves_memory);

  // Returns once the launches so far have finished or a dump has begun, or else after a while.
  void await_launches();

  CUcontext context() const { return context_; }
  // While the GPU stands still.
  void freeze();
  // Says that `freeze` may have come too late.
  void disown() { table().was_frozen_late = 1; }
  void note_end() { table().has_ended = 1; }
  void end_waits() { have_waits_ended_ = true; }
  // The error that the context has ended with, or else CUDA_SUCCESS.
  CUresult fault() const;

  // Starts to copy up to `size` bytes, and returns where they go, or nothing if the driver refuses.
  Bytes start_copy(CUdeviceptr from, size_t size) const;
  CUresult copy_state() const { return driver_.query_stream(stream_); }

 private:
  crashes::Progress& table() const { return *reinterpret_cast<crashes::Progress*>(table_.data()); }
  void await(size_t lane, uint64_t end);
  CUdeviceptr on_device(const void* place) const;

  const CrashDriver& driver_;
  CUcontext context_;
  bool saves_memory_;
  std::atomic<bool> have_waits_ended_ = false;
  Mapping table_;
  CUdeviceptr table_on_device_ = 0;
  Mapping staging_;
  // It is in order with none of the program's.
  CUstream stream_ = nullptr;
  struct Turn {
    std::mutex mutex;
    uint32_t marks = 0;
    // The ends of two earlier marks, the older first.
    std::array<uint64_t, 2> earlier{};
    // One more than `finished` as it stood when a wait was given up.
    std::atomic<uint64_t> stuck = 0;
  };
  std::array<Turn, crashes::kLanes> turns_;
};

}  // namespace cudatap
