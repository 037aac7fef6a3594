// The hooks of the calls that order streams, wait for the GPU or ask how far it is. Only those that
// succeed outside a capture are recorded, and they have no site.

#include <array>
#include <span>

#include "interposer/capture/recorder.h"
#include "interposer/hooks/hooks.h"

namespace cudatap::hooks {
namespace {

// Make it before the call is forwarded: after that, another thread may destroy the stream.
struct PlaceInStream {
  PlaceInStream(Call& call, SyncCall what, CUstream named)
      : contexts(call.recorder().contexts),
        sync{.call = what, .thread = call.recorder().threads.current()},
        stream(contexts.stream(call.named(named), sync.thread)) {
    sync.stream = stream.id;
  }

  bool is_captured() const {
    return contexts.any_capture_open() && contexts.use_of(stream) == StreamUse::captured;
  }

  Contexts& contexts;
  segment::Sync sync;
  StreamRef stream;
};

// A null `context` is the current one.
segment::Sync place_in_context(Call& call, SyncCall what, CUcontext context) {
  Recorder& recorder = call.recorder();
  const ContextRef in =
      context != nullptr ? recorder.contexts.context(context) : recorder.contexts.current();
  return {.call = what, .thread = recorder.threads.current(), .context = in.id};
}

void note_in_stream(Call& call, SyncCall what, CUstream stream) {
  const PlaceInStream place(call, what, stream);
  if (!place.is_captured() && call.succeeds()) call.recorder().calls.append(place.sync);
}

void note_wait_for(Call& call, const Waits::Event& event, segment::Sync sync) {
  sync.mark = event.mark;
  sync.shared = event.shared ? 1 : 0;
  call.recorder().calls.append(sync);
}

Waits::EventWait begin_wait(Call& call, CUevent event) {
  return call.recorder().waits.begin_wait(event, call.recorder().graphs != nullptr);
}

CUcontext context_of_green(Call& call, CUgreenCtx green) {
  CUcontext context = nullptr;
  call.recorder().driver.green_context(&context, green);
  return context;
}

}  // namespace

void create_event(Call& call, CUevent* event, unsigned flags) {
  if (!call.succeeds()) return;
  // An earlier one of this handle may have ended with its context.
  call.recorder().waits.forget(*event);
  if ((flags & CU_EVENT_INTERPROCESS) != 0) call.recorder().waits.share(*event);
}

void open_ipc_event(Call& call, CUevent* event, CUipcEventHandle /*handle*/) {
  create_event(call, event, CU_EVENT_INTERPROCESS);
}

void destroy_event(Call& call, CUevent event) {
  call.recorder().waits.forget(event);
}

void record_event(Call& call, CUevent event, CUstream stream, unsigned /*flags*/) {
  const PlaceInStream place(call, SyncCall::record_event, stream);
  const bool is_captured = place.is_captured();
  if (!call.succeeds()) return;
  if (is_captured) return call.recorder().waits.captured(event);
  call.recorder().waits.recorded(event, place.sync);
}

void record_event(Call& call, CUcontext context, CUevent event) {
  if (!call.succeeds()) return;
  call.recorder().waits.recorded(event, place_in_context(call, SyncCall::record_event, context));
}

void record_event(Call& call, CUgreenCtx green, CUevent event) {
  if (call.succeeds()) record_event(call, context_of_green(call, green), event);
}

void wait_event(Call& call, CUstream stream, CUevent event, unsigned /*flags*/) {
  const Waits::Event awaited = call.recorder().waits.event(event);
  const PlaceInStream place(call, SyncCall::wait_event, stream);
  // The wait itself may take the stream into a capture.
  if (call.succeeds() && !place.is_captured()) note_wait_for(call, awaited, place.sync);
}

void wait_event(Call& call, CUcontext context, CUevent event) {
  const Waits::Event awaited = call.recorder().waits.event(event);
  if (!call.succeeds()) return;
  note_wait_for(call, awaited, place_in_context(call, SyncCall::wait_event, context));
}

void wait_event(Call& call, CUgreenCtx green, CUevent event) {
  const Waits::Event awaited = call.recorder().waits.event(event);
  if (!call.succeeds()) return;
  note_wait_for(call, awaited,
                place_in_context(call, SyncCall::wait_event, context_of_green(call, green)));
}

void finish_event(Call& call, CUevent event) {
  const Waits::EventWait wait = begin_wait(call, event);
  if (call.succeeds()) call.recorder().waits.finished(wait);
}

void time_events(Call& call, float* /*milliseconds*/, CUevent start, CUevent end) {
  const std::array waits = {begin_wait(call, start), begin_wait(call, end)};
  if (!call.succeeds()) return;
  for (const Waits::EventWait& wait : waits) call.recorder().waits.finished(wait);
}

void finish_stream(Call& call, CUstream stream) {
  PlaceInStream place(call, SyncCall::stream_finished, stream);
  place.sync.began = monotonic_time();
  if (call.succeeds()) call.recorder().waits.finished(place.sync);
}

void finish_context(Call& call, CUcontext context) {
  const uint64_t began = monotonic_time();
  if (!call.succeeds()) return;
  segment::Sync sync = place_in_context(call, SyncCall::context_finished, context);
  sync.began = began;
  call.recorder().waits.finished(sync);
}

void call_host(Call& call, CUstream stream) {
  note_in_stream(call, SyncCall::host_function, stream);
}

void send_signal(Call& call, CUstream stream) {
  note_in_stream(call, SyncCall::signal, stream);
}

void await_signal(Call& call, CUstream stream) {
  note_in_stream(call, SyncCall::await, stream);
}

void operate_on_memory(Call& call, CUstream stream, unsigned count,
                       CUstreamBatchMemOpParams* operations, unsigned /*flags*/) {
  PlaceInStream place(call, SyncCall::signal, stream);
  if (place.is_captured() || !call.succeeds()) return;
  bool writes = false;
  bool waits = false;
  for (const CUstreamBatchMemOpParams& one : std::span(operations, count)) {
    writes |= one.operation == CU_STREAM_MEM_OP_WRITE_VALUE_32 ||
              one.operation == CU_STREAM_MEM_OP_WRITE_VALUE_64;
    waits |= one.operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
             one.operation == CU_STREAM_MEM_OP_WAIT_VALUE_64;
  }
  if (writes) call.recorder().calls.append(place.sync);
  place.sync.call = SyncCall::await;
  if (waits) call.recorder().calls.append(place.sync);
}

}  // namespace cudatap::hooks
