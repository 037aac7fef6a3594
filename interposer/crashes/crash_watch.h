// What --crash and --timeout do inside the program.
//
// The driver writes its core dump to a FIFO, and a thread waits at the other end. So that thread
// learns of a fault before any call of the program can return, and while the GPU stands still.
//
// The program's calls are held from the dump's start until the error is there, since a driver that
// lets the GPU run on reports success for a while. With --crash, the first dump starts when the
// driver loads its debugger, 80 ms before it opens the FIFO: a call from then on would wait for the
// dump inside the driver, with a lock that saving memory needs.
#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "interposer/crashes/context_progress.h"
#include "interposer/crashes/dump_pipe.h"

namespace cudatap {

class CrashWatch {
 public:
  CrashWatch(const Recording& recording, Series& calls, uint32_t process)
      : recording_(recording), calls_(calls), process_(process) {}

  // Once the driver is initialised.
  void start();
  // Before a launch. `mark` stays empty where the stream cannot be followed.
  [[gnu::noinline]] void follow(const StreamRef& stream,
                                std::optional<ContextProgress::Mark>& mark);
  // Before and after the call that ends it, which waits for a kernel that hangs.
  void context_ends(uint32_t context);
  void context_ended(uint32_t context);
  // A call that waits for the GPU inside the driver can hold a lock there, which keeps memory from
  // being saved. So with --crash these do the waiting before it: before a free, before the first
  // use of a library or a kernel, and before a copy that is synchronous or to pageable memory.
  void await_context();
  void await_load(const void* handle);
  void await_copy(const segment::Copy& copy, const StreamRef& stream);
  // These keep the dump within --max-dump.
  void allocated(const segment::Allocation& allocation);
  void freeing(uint64_t address);

  // How many dumps have begun in this process. Until the first, a call needs nothing else here.
  static uint32_t dumps() { return dumps_.load(std::memory_order_acquire); }
  static void forget_dumps();
  // Returns once the driver answers as it would without a dump, and gives `dumps` as of then.
  // The debugger's own calls must not wait for it, so a `call` that it makes may return at once.
  [[gnu::noinline]] static uint32_t settle(std::string_view call = {});
  // Whether the call `name` is a wait whose answer may be false, and is right if it is made again.
  // `before` is from `settle`, or 0.
  [[gnu::noinline]] static bool must_repeat(const char* name, CUresult result, uint32_t before);
  // What it would have returned without a dump.
  [[gnu::noinline]] static CUresult corrected(const char* name, CUresult result, uint32_t before);

 private:
  using Contexts = std::vector<std::shared_ptr<ContextProgress>>;

  void note(const std::string& message);
  bool set_flags();
  ContextProgress* progress_of(const StreamRef& stream);
  Contexts live_contexts();
  static void hear_lookup(void* handle);
  // Gives the dump's number.
  uint32_t begin_dump();
  void watch(const std::string& path);
  void take_dump(Descriptor opened);
  void keep_dump(DumpPipe& pipe, const Contexts& contexts);
  CUresult fault_of_current_context();

  static constinit inline std::atomic<uint32_t> dumps_ = 0;
  static constinit inline std::atomic<CrashWatch*> started_watch_ = nullptr;

  const Recording& recording_;
  Series& calls_;
  const uint32_t process_;
  const CrashDriver driver_;
  std::once_flag started_;

  std::mutex mutex_;
  // By id. Null for one that cannot be followed.
  std::map<uint32_t, std::shared_ptr<ContextProgress>> contexts_;
  // The driver may still write to their memory.
  std::map<uint32_t, std::shared_ptr<ContextProgress>> ended_contexts_;
  std::set<std::pair<const void*, CUcontext>> loaded_;

  std::mutex sizes_mutex_;
  std::unordered_map<uint64_t, uint64_t> sizes_;
  uint64_t total_size_ = 0;
  std::atomic<bool> dumps_memory_ = true;

  std::mutex settling_;
  std::condition_variable settled_;
  uint32_t settled_dumps_ = 0;
  // `dumps` counts one whose FIFO is not open yet.
  bool is_announced_ = false;
  bool has_kept_dump_ = false;
  std::atomic<bool> has_run_on_ = false;
  std::atomic<bool> was_assertion_ = false;
};

}  // namespace cudatap
