#include "interposer/hooks/call.h"

#include <cerrno>
#include <utility>

#include "common/format/results.h"
#include "interposer/capture/recorder.h"

namespace cudatap {
namespace {

[[gnu::tls_model("initial-exec")]] constinit thread_local bool in_hook = false;

}  // namespace

Call::Call(const char* name, Forwarder forwarder, const void* closure, CUstream default_stream)
    : name_(name),
      forwarder_(forwarder),
      closure_(closure),
      default_stream_(default_stream),
      errno_(errno),
      outermost_(!std::exchange(in_hook, true)) {
  if (!outermost_) return;
  if (CrashWatch::dumps() != 0) dumps_ = CrashWatch::settle(name);
  recorder_ = Recorder::active();
}

Call::~Call() {
  if (outermost_) in_hook = false;
  errno = errno_;
}

bool Call::comes_after_own_work() {
  Recorder* stopped = outermost_ ? Recorder::existing() : nullptr;
  if (stopped != nullptr && stopped->steps_graphs) recorder_ = stopped;
  return recorder_ != nullptr;
}

CUresult Call::forward() {
  if (stage_ == Stage::before) {
    stage_ = Stage::inside;
    errno = errno_;
    result_ = forwarder_(closure_);
    errno_ = errno;
    stage_ = Stage::after;
    if (CrashWatch::dumps() != 0 && outermost_) {
      if (CrashWatch::must_repeat(name_, result_, dumps_)) result_ = forwarder_(closure_);
      result_ = CrashWatch::corrected(name_, result_, dumps_);
    }
  }
  return result_;
}

void Call::note_failure() {
  if (recorder_ == nullptr || !ends_context(result_)) return;
  try {
    recorder_->note_fault(name_, result_);
  } catch (const std::exception& failure) {
    failed(failure);
  }
}

void Call::failed(const std::exception& failure) {
  if (stage_ == Stage::inside) throw;
  recorder_->recording.stop(failure);
}

}  // namespace cudatap
