// One call from the program to the driver, on its way through a hook.
//
// The rules of every hook:
// - The driver is called exactly once, with the program's arguments, and the program gets its
//   result and its errno. If the hook does not call forward(), that happens after it. The
//   exceptions are a graph that is run node by node, and a kernel that runs with probes.
// - Nothing waits for the GPU, but for the bounded waits of --hash, --capture and probes. With
//   --crash, a call waits for the end of a core dump, and does here what waiting the driver would
//   do.
// - A pointer that the driver has not yet accepted is checked before it is read.
// - An exception stops the recording, not the program.
#pragma once

#include <cuda.h>

#include <exception>

namespace cudatap {

class Recorder;

class Call {
 public:
  using Forwarder = CUresult (*)(const void* closure);

  // `default_stream` is what a null stream means to the entry point that was called.
  Call(const char* name, Forwarder forwarder, const void* closure, CUstream default_stream);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // False for a call that is made during another, and once the recording has stopped.
  bool recorded() const { return recorder_ != nullptr; }
  // For a call that is not recorded: whether a recording with --hash or probes has stopped. If so,
  // `recorder` gives its recorder.
  bool comes_after_own_work();
  Recorder& recorder() const { return *recorder_; }
  CUstream named(CUstream stream) const { return stream != nullptr ? stream : default_stream_; }

  // Calls the driver, the first time, and returns its result.
  CUresult forward();
  bool succeeds() { return forward() == CUDA_SUCCESS; }
  // The hook has done the call's work by other means. The driver is not called.
  void answer(CUresult result) {
    result_ = result;
    stage_ = Stage::after;
  }

  // What the program gets. It records a fault that the call is the first to tell of.
  CUresult finish() {
    if (forward() != CUDA_SUCCESS) note_failure();
    return result_;
  }

  // Call it from a handler. It rethrows what came out of the driver, which is the program's own.
  void failed(const std::exception& failure);

 private:
  enum class Stage { before, inside, after };

  [[gnu::noinline]] void note_failure();

  const char* name_;
  Forwarder forwarder_;
  const void* closure_;
  CUstream default_stream_;
  Recorder* recorder_ = nullptr;
  int errno_;
  bool outermost_;
  // The core dumps that were over when it began.
  uint32_t dumps_ = 0;
  Stage stage_ = Stage::before;
  CUresult result_ = CUDA_SUCCESS;
};

}  // namespace cudatap
