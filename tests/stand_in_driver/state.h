// What the stand-in driver keeps, and what its parts ask of each other. All of it is used under
// the lock of a Call, and refuses by throwing Refusal.
//
// There is no thread that plays the GPU. Work runs as soon as its stream lets it, and work that
// waits is tried again at every call.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "common/cubin/module_code.h"
#include "tests/stand_in_driver/entry.h"

namespace stand_in {

constexpr int kDevices = 2;
constexpr unsigned kArchitecture = 90;

// Hands out the address that was given back last, so that stale handles name new objects at once.
template <class T>
class Handles {
 public:
  // Never destroyed: programs and tools call the driver while the process exits.
  static Handles& all() {
    static auto* handles = new Handles;
    return *handles;
  }

  T& create(T value) {
    if (free_.empty()) free_.push_back(&slots_.emplace_back());
    T& object = *live_.emplace_back(free_.back());
    free_.pop_back();
    return object = std::move(value);
  }

  void destroy(T& object) {
    std::erase(live_, &object);
    free_.push_back(&object);
    object = {};
  }

  T* find(const void* handle) const {
    for (T* object : live_) {
      if (object == handle) return object;
    }
    return nullptr;
  }

  T& at(const void* handle, CUresult refusal = CUDA_ERROR_INVALID_HANDLE) const {
    require(find(handle) != nullptr, refusal);
    return *find(handle);
  }

  // A copy, so that the caller may destroy as it goes.
  std::vector<T*> live() const { return live_; }

 private:
  std::deque<T> slots_;
  std::vector<T*> live_;
  std::vector<T*> free_;
};

// contexts.cpp

struct Context {
  CUdevice device = 0;
  bool primary = false;
  bool active = true;
  int references = 0;
  // The devices whose memory it may use.
  std::set<CUdevice> peers;
  size_t stack_limit = 1024;
  CUresult fault = CUDA_SUCCESS;  // Sticky
};

Context& current_context();
inline CUcontext handle_of(Context& context) {
  return reinterpret_cast<CUcontext>(&context);
}

// streams.cpp

// Returns false while it has to wait. A Refusal from it is a fault on the GPU.
using Work = std::function<bool()>;
struct Queue;

// Resolves the null stream and the two named default streams.
Queue& queue_of(CUstream stream);
Context& context_of(Queue& queue);
// In a capture it becomes a node that operates on stream memory.
void enqueue(Queue& queue, Work work);
void wait_for(Queue& queue);
void wait_for(Context& context);
void advance_streams();
// The correlation id of the call that queued the running work, and its node in a graph.
KernelRun running_work();
// For calls that a capture in the global mode forbids. It invalidates such a capture.
void refuse_during_capture();
void release_streams(Context& context);

// core_dumps.cpp

// Where dumps are on, it starts one, and gives the work that takes the place of the faulted one.
Work start_core_dump(Context& context, CUresult fault);
// Gives a context its fault, some time after its dump is over.
Context* end_dumped_context();

// memory.cpp

// The host cannot read at the address of device memory.
CUdeviceptr allocate_device(Context& context, size_t size);
void free_memory(CUdeviceptr address);
// Where the driver keeps these bytes. Null unless all of them lie in one allocation.
std::byte* find_bytes(CUdeviceptr address, size_t size);
// Whether `address` is in memory that the driver allocated or registered.
bool is_known(CUdeviceptr address);
void release_memory(Context& context);

// modules.cpp

struct Code;

struct Module {
  Context* context = nullptr;
  std::shared_ptr<const Code> code;
  const void* library = nullptr;
  std::map<std::string, std::pair<CUdeviceptr, size_t>> variables;
  std::vector<CUdeviceptr> allocations;
};

struct Function {
  Module* module = nullptr;
  std::string name;
  std::vector<cudatap::ParameterSlot> parameters;
  int cluster[3] = {};
  // What cuLaunchGrid and its kin launch with.
  unsigned legacy_block[3] = {1, 1, 1};
  std::string legacy_parameters;
};

// Takes a CUfunction or a CUkernel, and loads the latter's module if need be.
Function& function_to_launch(CUfunction handle, Context& context);
void release_modules(Context& context);

// kernels.cpp

// Does on the host what the kernel of that name in tests/programs does.
Work emulate(const Function& function, std::string parameters);

// patched_kernels.cpp

// `work` itself, unless the kernel has the parameter that cudatap adds for probes.
Work watched_if_patched(Work work, const Function& function, const std::string& parameters);

}  // namespace stand_in
