// The hooks that follow the life of the process, its contexts, streams and captures.

#include "interposer/capture/recorder.h"
#include "interposer/hooks/hooks.h"

namespace cudatap::hooks {

void process_starts() {
  Recording::joined();
}

void process_forked() {
  Recorder::abandon();
}

void program_wants_cupti() {
  Recorder* recorder = Recorder::existing();
  CuptiSubscription::step_aside(recorder != nullptr ? &recorder->cupti : nullptr);
}

void init(Call& call, unsigned /*flags*/) {
  if (call.succeeds()) call.recorder().cupti.start();
}

void destroy_context(Call& call, CUcontext context) {
  if (call.succeeds()) call.recorder().context_ended(context);
}

void retain_primary_context(Call& call, CUcontext* context, CUdevice device) {
  if (call.succeeds()) call.recorder().contexts.note_primary(device, *context);
}

void release_primary_context(Call& call, CUdevice device) {
  Recorder& recorder = call.recorder();
  unsigned flags = 0;
  int active = 1;
  if (call.succeeds() && recorder.driver.primary_context_state.ok(device, &flags, &active) &&
      active == 0) {
    recorder.context_ended(recorder.contexts.primary(device));
  }
}

void reset_primary_context(Call& call, CUdevice device) {
  Recorder& recorder = call.recorder();
  if (call.succeeds()) recorder.context_ended(recorder.contexts.primary(device));
}

void destroy_stream(Call& call, CUstream stream) {
  call.recorder().forget_stream(stream);
}

void begin_capture(Call& call) {
  Contexts& contexts = call.recorder().contexts;
  contexts.capture_begins();
  if (!call.succeeds()) contexts.capture_ended();
}

void end_capture(Call& call, CUstream /*stream*/, CUgraph* /*graph*/) {
  const CUresult result = call.forward();
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
      result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED) {
    call.recorder().contexts.capture_ended();
  }
}

}  // namespace cudatap::hooks
