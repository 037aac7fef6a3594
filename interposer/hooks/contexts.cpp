// The hooks that follow the life of the process, its contexts, streams and captures.

#include "interposer/capture/recorder.h"
#include "interposer/driver/readable_memory.h"
#include "interposer/graphs/graphs.h"
#include "interposer/hooks/hooks.h"
#include "interposer/probes/probes.h"

namespace cudatap::hooks {
namespace {

// The ending is recorded, and the context forgotten, before the call: from then on the driver can
// give its handles and addresses to another thread. `ended` forwards the call and tells whether the
// context is gone. One that is not goes on under a new id.
template <class Ended>
void end_context(Recorder& recorder, CUcontext context, const Ended& ended) {
  const std::optional<uint32_t> id = recorder.forget_context(context);
  if (!id) return;
  Probes* probes = Probes::of(recorder);
  const std::shared_ptr<ContextLog> log = probes != nullptr ? probes->forget_context(*id) : nullptr;
  const PendingCall pending =
      recorder.calls.append(segment::ContextEnd{recorder.threads.current(), *id});
  const bool gone = ended();
  if (recorder.crash_watch) recorder.crash_watch->context_ended(*id);
  pending.returned(gone ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_ALREADY_IN_USE);
  if (!gone && log) probes->keep(log);
  if (!gone) return;
  if (log) log->context_ended();
  recorder.ring.retire(*id);
  recorder.hasher.context_ended(*id);
}

}  // namespace

void process_starts() {
  Recording::joined();
}

void process_forked() {
  Recorder::abandon();
}

void program_wants_cupti(const void* entry) {
  Recorder* recorder = Recorder::existing();
  CuptiSubscription::step_aside(recorder != nullptr ? &recorder->cupti : nullptr, entry);
}

void init(Call& call, unsigned /*flags*/) {
  if (!call.succeeds()) return;
  call.recorder().cupti.start();
  if (call.recorder().crash_watch) call.recorder().crash_watch->start();
}

void destroy_context(Call& call, CUcontext context) {
  end_context(call.recorder(), context, [&call] { return call.succeeds(); });
}

void attach_context(Call& call, CUcontext* context, unsigned /*flags*/) {
  if (call.succeeds()) call.recorder().contexts.add_reference(*context);
}

void detach_context(Call& call, CUcontext context) {
  if (call.recorder().contexts.drop_reference(context) < 0) destroy_context(call, context);
}

void destroy_green_context(Call& call, CUgreenCtx green) {
  // Its memory, its modules and the work in its streams are the primary context's, and stay.
  Recorder& recorder = call.recorder();
  CUcontext context = nullptr;
  if (!ReadableMemory()(green, sizeof(void*)) || !recorder.driver.green_context.ok(&context, green))
    return;
  const std::optional<uint32_t> id = recorder.forget_context(context);
  if (!id) return;
  if (recorder.crash_watch) recorder.crash_watch->context_ended(*id);
  recorder.ring.release(*id);
  if (Probes* probes = Probes::of(recorder)) probes->keep(probes->forget_context(*id));
}

void retain_primary_context(Call& call, CUcontext* context, CUdevice device) {
  if (!call.succeeds()) return;
  call.recorder().contexts.note_primary(device, *context);
  call.recorder().contexts.add_reference(*context);
}

void release_primary_context(Call& call, CUdevice device) {
  Recorder& recorder = call.recorder();
  const auto ended = [&] {
    unsigned flags = 0;
    int active = 1;
    return call.succeeds() && recorder.driver.primary_context_state.ok(device, &flags, &active) &&
           active == 0;
  };
  // The count can be too high, since a reset may or may not keep references.
  CUcontext context = recorder.contexts.primary(device);
  if (recorder.contexts.drop_reference(context) <= 0 || ended()) {
    end_context(recorder, context, ended);
  }
}

void reset_primary_context(Call& call, CUdevice device) {
  destroy_context(call, call.recorder().contexts.primary(device));
}

void create_stream(Call& call, CUstream* stream, unsigned flags, int /*priority*/) {
  if (!call.succeeds()) return;
  call.recorder().contexts.stream_created(*stream, (flags & CU_STREAM_NON_BLOCKING) != 0);
}

void create_stream(Call& call, CUstream* stream, CUgreenCtx /*green*/, unsigned flags,
                   int priority) {
  create_stream(call, stream, flags, priority);
}

void destroy_stream(Call& call, CUstream stream) {
  call.recorder().forget_stream(stream);
}

void begin_capture(Call& call, CUstream stream) {
  Contexts& contexts = call.recorder().contexts;
  contexts.capture_begins();
  if (call.recorder().idle_wait) call.recorder().idle_wait->capture_begins();
  if (!call.succeeds()) return contexts.capture_ended();
  Graphs::of(call.recorder()).origins.capture_began(call.named(stream));
}

void end_capture(Call& call, CUstream stream, CUgraph* /*graph*/) {
  const CUresult result = call.forward();
  if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
      result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED) {
    call.recorder().contexts.capture_ended();
    Graphs::of(call.recorder()).origins.capture_ended(call.named(stream));
  }
}

}  // namespace cudatap::hooks
