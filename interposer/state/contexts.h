// Gives contexts and their streams ids that hold although the driver reuses handles.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <tuple>

#include "interposer/driver/driver.h"
#include "interposer/sink/series.h"

namespace cudatap {

struct ContextRef {
  uint32_t id;
  // Null and 0 for calls made with no usable context.
  CUcontext handle;
  unsigned sm;
};

struct StreamRef {
  uint32_t id;
  // Never null: the default stream is CU_STREAM_LEGACY or CU_STREAM_PER_THREAD.
  CUstream handle;
  ContextRef context;
  // False where the driver does not know the handle or has no context, which may change.
  bool settled;
};

// What becomes of work that is put into a stream now.
enum class StreamUse {
  runs,
  captured,
  // The driver will reject it, as it does on the legacy stream while a blocking one is captured.
  rejected,
};

class Contexts {
 public:
  Contexts(const Driver& driver, Series& calls) : driver_(driver), calls_(calls) {}

  ContextRef current();
  ContextRef context(CUcontext handle);
  StreamRef stream(CUstream handle, uint32_t thread);

  // Its id waits for its first use.
  void stream_created(CUstream handle, bool non_blocking);
  void forget_stream(CUstream handle);
  // Returns the context's id, if it had one.
  std::optional<uint32_t> forget_context(CUcontext handle);

  bool is_alive(uint32_t context);
  bool has_several();

  void note_primary(CUdevice device, CUcontext handle);
  // Null if the program never retained it.
  CUcontext primary(CUdevice device);
  // References that the program holds to a context, beyond the one from creating it. The second
  // returns how many are left, or -1 if there was none.
  void add_reference(CUcontext handle);
  int drop_reference(CUcontext handle);

  // A capture counts as open from before it begins until it is known to have ended.
  void capture_begins();
  void capture_ended() { open_captures_.fetch_sub(1); }
  bool any_capture_open() const { return open_captures_ > 0; }
  StreamUse use_of(const StreamRef& stream) const;

 private:
  // The default streams exist once in each context, the per-thread one also once in each thread.
  using StreamKey = std::tuple<CUstream, CUcontext, uint32_t>;

  std::optional<StreamRef> known_stream(const StreamKey& key);

  const Driver& driver_;
  Series& calls_;
  std::mutex mutex_;
  std::map<CUcontext, ContextRef> contexts_;
  std::map<StreamKey, StreamRef> streams_;
  std::set<CUstream> non_blocking_;
  std::map<CUdevice, CUcontext> primaries_;
  std::map<CUcontext, int> references_;
  uint32_t context_count_ = 0;
  uint32_t stream_count_ = 0;
  std::atomic<bool> ever_captured_ = false;
  std::atomic<int> open_captures_ = 0;
};

}  // namespace cudatap
