// Streams, their order, their events, and their capture into graphs.

#include <algorithm>
#include <cstring>
#include <utility>

#include "tests/stand_in_driver/graphs.h"

namespace stand_in {

struct Queue {
  enum class Kind { legacy, blocking, non_blocking };

  struct Entry {
    Work work;
    uint64_t sequence;
    KernelRun origin;
  };

  struct Capture {
    CUstreamCaptureMode mode;
    bool invalidated = false;
    Graph* graph = &Handles<Graph>::all().create({});
  };

  Context* context = nullptr;
  Kind kind = Kind::legacy;
  uint64_t thread = 0;  // For a per-thread default stream
  std::deque<Entry> entries;
  // Streams that wait for an event of a capture join it.
  std::shared_ptr<Capture> capture;
  // What the next captured node depends on.
  std::vector<Node*> last_nodes;
};

namespace {

// A destroyed stream's work still runs, so the handle and the queue are apart.
struct Stream {
  Queue* queue = nullptr;
};

// As of its latest record.
struct Event {
  std::shared_ptr<bool> has_happened = std::make_shared<bool>(true);
  std::shared_ptr<Queue::Capture> capture;
  std::vector<Node*> nodes;
};

thread_local CUstreamCaptureMode thread_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
KernelRun running;
size_t waiting_entries = 0;

Queue& default_queue(bool per_thread) {
  static uint64_t threads = 0;
  thread_local const uint64_t this_thread = ++threads;
  Context& context = current_context();
  const auto kind = per_thread ? Queue::Kind::blocking : Queue::Kind::legacy;
  const uint64_t thread = per_thread ? this_thread : 0;
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->context == &context && queue->kind == kind && queue->thread == thread) return *queue;
  }
  return Handles<Queue>::all().create({.context = &context, .kind = kind, .thread = thread});
}

// The legacy stream and the blocking streams of a context wait for each other.
bool are_ordered(const Queue& one, const Queue& other) {
  return one.context == other.context && one.kind != other.kind &&
         one.kind != Queue::Kind::non_blocking && other.kind != Queue::Kind::non_blocking;
}

bool may_start(const Queue& queue) {
  if (queue.entries.empty()) return false;
  for (const Queue* other : Handles<Queue>::all().live()) {
    if (are_ordered(queue, *other) && !other->entries.empty() &&
        other->entries.front().sequence < queue.entries.front().sequence) {
      return false;
    }
  }
  return true;
}

void drop_work(const Context& context) {
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->context == &context) waiting_entries -= std::exchange(queue->entries, {}).size();
  }
}

bool run_first(Queue& queue) {
  try {
    running = queue.entries.front().origin;
    if (!queue.entries.front().work()) return false;
    queue.entries.pop_front();
    --waiting_entries;
  } catch (const Refusal& fault) {
    if (Work dump = start_core_dump(*queue.context, fault.result)) {
      queue.entries.front().work = std::move(dump);
      return false;
    }
    queue.context->fault = fault.result;
    drop_work(*queue.context);
  }
  return true;
}

// The capture that work on the legacy stream `queue` would have to wait for, which it cannot.
Queue::Capture* capture_in_the_way(const Queue& queue) {
  if (queue.kind != Queue::Kind::legacy) return nullptr;
  for (Queue* other : Handles<Queue>::all().live()) {
    if (other->capture && are_ordered(queue, *other)) return &*other->capture;
  }
  return nullptr;
}

void invalidate(Queue::Capture* capture, CUresult refusal) {
  if (capture == nullptr) return;
  capture->invalidated = true;
  throw Refusal{refusal};
}

void submit(Queue& queue, Work work, const KernelRun& origin) {
  static uint64_t sequence = 0;
  invalidate(capture_in_the_way(queue), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  queue.entries.push_back({std::move(work), ++sequence, origin});
  ++waiting_entries;
  advance_streams();
}

void record_event(CUevent handle, Queue& queue) {
  Event& event = Handles<Event>::all().at(handle) = {std::make_shared<bool>(), queue.capture,
                                                     queue.last_nodes};
  if (!queue.capture) enqueue(queue, [flag = event.has_happened] { return *flag = true; });
}

void wait_for_event(Queue& queue, CUevent handle) {
  const Event& event = Handles<Event>::all().at(handle);
  if (!event.capture) return enqueue(queue, [flag = event.has_happened] { return *flag; });
  queue.capture = event.capture;
  for (Node* node : event.nodes) {
    if (std::ranges::count(queue.last_nodes, node) == 0) queue.last_nodes.push_back(node);
  }
}

CUstreamCaptureStatus capture_status(const Queue& queue) {
  require(capture_in_the_way(queue) == nullptr, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  return !queue.capture               ? CU_STREAM_CAPTURE_STATUS_NONE
         : queue.capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                      : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

std::byte* word_at(CUdeviceptr address) {
  std::byte* word = find_bytes(address, sizeof(uint32_t));
  require(word != nullptr && address % sizeof(uint32_t) == 0);
  return word;
}

}  // namespace

Queue& queue_of(CUstream stream) {
  if (stream == nullptr) return default_queue(Call::current().per_thread());
  if (stream == CU_STREAM_LEGACY) return default_queue(false);
  if (stream == CU_STREAM_PER_THREAD) return default_queue(true);
  Queue& queue = *Handles<Stream>::all().at(stream).queue;
  require(queue.context->fault == CUDA_SUCCESS, queue.context->fault);
  return queue;
}

Context& context_of(Queue& queue) {
  return *queue.context;
}

void enqueue(Queue& queue, Work work) {
  enqueue(queue, Task{CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, std::move(work)});
}

void enqueue(Queue& queue, Task task) {
  if (!queue.capture) {
    return submit(queue, std::move(task.work), {.correlation = Call::current().correlation()});
  }
  require(!queue.capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  queue.last_nodes = {&add_node(*queue.capture->graph, queue.last_nodes, std::move(task))};
}

void enqueue_node(Queue& queue, const Task& task, const KernelRun& origin) {
  if (task.type == CU_GRAPH_NODE_TYPE_EVENT_RECORD) return record_event(task.event, queue);
  if (task.type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) return wait_for_event(queue, task.event);
  if (task.work) submit(queue, task.work, origin);
}

bool is_captured(const Queue& queue) {
  return queue.capture != nullptr;
}

Task host_task(const CUDA_HOST_NODE_PARAMS& host) {
  const auto work = [host] {
    host.fn(host.userData);
    return true;
  };
  return {.type = CU_GRAPH_NODE_TYPE_HOST, .work = work, .host = host};
}

void advance_streams() {
  if (const Context* ended = end_dumped_context()) drop_work(*ended);
  for (bool moved = true; moved && waiting_entries > 0;) {
    moved = false;
    for (Queue* queue : Handles<Queue>::all().live()) {
      while (may_start(*queue) && run_first(*queue)) moved = true;
    }
  }
}

KernelRun running_work() {
  return running;
}

void wait_for(Queue& queue) {
  invalidate(queue.capture ? &*queue.capture : nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  while (!queue.entries.empty()) {
    Call::yield();
    advance_streams();
  }
  require(queue.context->fault == CUDA_SUCCESS, queue.context->fault);
}

void wait_for(Context& context) {
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->context == &context) wait_for(*queue);
  }
}

void refuse_during_capture() {
  if (thread_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->capture && queue->capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL) {
      invalidate(&*queue->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
  }
}

void release_streams(Context& context) {
  drop_work(context);
  for (Stream* stream : Handles<Stream>::all().live()) {
    if (stream->queue->context == &context) Handles<Stream>::all().destroy(*stream);
  }
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->context == &context) Handles<Queue>::all().destroy(*queue);
  }
}

}  // namespace stand_in

using namespace stand_in;

ENTRY(cuStreamCreate, , 2000, 2, [](CUstream* handle, unsigned flags) {
  const auto kind =
      flags == CU_STREAM_NON_BLOCKING ? Queue::Kind::non_blocking : Queue::Kind::blocking;
  Queue& queue = Handles<Queue>::all().create({.context = &current_context(), .kind = kind});
  *handle = reinterpret_cast<CUstream>(&Handles<Stream>::all().create({&queue}));
});

ENTRY(cuStreamDestroy, _v2, 4000, 1,
      [](CUstream stream) { Handles<Stream>::all().destroy(Handles<Stream>::all().at(stream)); });

TWINS(cuStreamGetCtx, , _ptsz, 9020, 2,
      [](CUstream stream, CUcontext* context) { *context = handle_of(*queue_of(stream).context); });

TWINS(cuStreamGetFlags, , _ptsz, 5050, 2, [](CUstream stream, unsigned* flags) {
  const bool blocks = queue_of(stream).kind != Queue::Kind::non_blocking;
  *flags = blocks ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
});

TWINS(cuStreamSynchronize, , _ptsz, 2000, 1, [](CUstream stream) { wait_for(queue_of(stream)); });

TWINS(cuStreamQuery, , _ptsz, 2000, 1,
      [](CUstream stream) { require(queue_of(stream).entries.empty(), CUDA_ERROR_NOT_READY); });

TWINS(cuStreamWriteValue32, _v2, _ptsz, 11070, 4,
      [](CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned) {
        enqueue(queue_of(stream), [word = word_at(address), value] {
          std::memcpy(word, &value, sizeof value);
          return true;
        });
      });

ENTRY(cuThreadExchangeStreamCaptureMode, , 10010, 1,
      [](CUstreamCaptureMode* mode) { std::swap(*mode, thread_capture_mode); });

TWINS(cuStreamBeginCapture, _v2, _ptsz, 10010, 2, [](CUstream stream, CUstreamCaptureMode mode) {
  Queue& queue = queue_of(stream);
  require(queue.kind != Queue::Kind::legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!queue.capture, CUDA_ERROR_ILLEGAL_STATE);
  queue.capture = std::make_shared<Queue::Capture>(Queue::Capture{mode});
});

TWINS(cuStreamIsCapturing, , _ptsz, 10000, 2, [](CUstream stream, CUstreamCaptureStatus* status) {
  *status = capture_status(queue_of(stream));
});

TWINS(cuStreamGetCaptureInfo, _v3, _ptsz, 12030, 7,
      [](CUstream stream, auto* status, auto*, CUgraph* graph, const CUgraphNode** nodes, auto*,
         size_t* count) {
        Queue& queue = queue_of(stream);
        *status = capture_status(queue);
        if (graph != nullptr && queue.capture) {
          *graph = reinterpret_cast<CUgraph>(queue.capture->graph);
        }
        *nodes = reinterpret_cast<CUgraphNode*>(queue.last_nodes.data());
        *count = queue.last_nodes.size();
      });

ENTRY(cuStreamGetCaptureInfo, _v2, 11030, 6,
      [](CUstream stream, auto* status, auto* id, auto* graph, auto* nodes, size_t* count) {
        cuStreamGetCaptureInfo_v3_body(stream, status, id, graph, nodes, id, count);
      });

TWINS(cuStreamEndCapture, , _ptsz, 10000, 2, [](CUstream stream, CUgraph* graph) {
  const std::shared_ptr<Queue::Capture> capture = queue_of(stream).capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (queue->capture != capture) continue;
    queue->capture.reset();
    queue->last_nodes.clear();
  }
  require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  *graph = reinterpret_cast<CUgraph>(capture->graph);
});

TWINS(cuLaunchHostFunc, , _ptsz, 10000, 3, [](CUstream stream, CUhostFn function, void* data) {
  enqueue(queue_of(stream), host_task({function, data}));
});

ENTRY(cuEventCreate, , 2000, 2, [](CUevent* event, unsigned) {
  *event = reinterpret_cast<CUevent>(&Handles<Event>::all().create({}));
});
ENTRY(cuEventDestroy, _v2, 4000, 1,
      [](CUevent event) { Handles<Event>::all().destroy(Handles<Event>::all().at(event)); });
TWINS(cuEventRecord, , _ptsz, 2000, 2,
      [](CUevent event, CUstream stream) { record_event(event, queue_of(stream)); });
ENTRY(cuCtxRecordEvent, , 12050, 2, [](CUcontext context, CUevent handle) {
  Event& event = Handles<Event>::all().at(handle) = {};
  const auto ahead = std::make_shared<size_t>(0);
  for (Queue* queue : Handles<Queue>::all().live()) {
    if (handle_of(*queue->context) != context) continue;
    invalidate(queue->capture.get(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (queue->entries.empty()) continue;
    *event.has_happened = false;
    ++*ahead;
    enqueue(*queue, [ahead, flag = event.has_happened] {
      *flag = --*ahead == 0;
      return true;
    });
  }
});
ENTRY(cuEventQuery, , 2000, 1, [](CUevent event) {
  refuse_during_capture();
  require(*Handles<Event>::all().at(event).has_happened, CUDA_ERROR_NOT_READY);
});
TWINS(cuStreamWaitEvent, , _ptsz, 3020, 3,
      [](CUstream stream, CUevent event, unsigned) { wait_for_event(queue_of(stream), event); });
ENTRY(cuEventSynchronize, , 2000, 1, [](CUevent event) {
  refuse_during_capture();
  const std::shared_ptr<bool> has_happened = Handles<Event>::all().at(event).has_happened;
  // A fault drops the work that would record it.
  for (; !*has_happened; advance_streams()) {
    current_context();
    Call::yield();
  }
  current_context();
});
static void time_between(float* milliseconds, CUevent start, CUevent end) {
  for (CUevent event : {start, end}) {
    require(*Handles<Event>::all().at(event).has_happened, CUDA_ERROR_NOT_READY);
  }
  *milliseconds = 0;
}

// cuda.h makes the plain name stand for the second version.
#undef cuEventElapsedTime
ENTRY(cuEventElapsedTime, , 2000, 3, time_between);
ENTRY(cuEventElapsedTime, _v2, 12080, 3, time_between);
TWINS(cuStreamWaitValue32, _v2, _ptsz, 11070, 4,
      [](CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
        require(flags == CU_STREAM_WAIT_VALUE_GEQ, CUDA_ERROR_NOT_SUPPORTED);
        enqueue(queue_of(stream), [word = word_at(address), value] {
          cuuint32_t now = 0;
          std::memcpy(&now, word, sizeof now);
          return static_cast<int32_t>(now - value) >= 0;
        });
      });
