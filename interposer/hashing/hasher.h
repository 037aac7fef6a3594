// With --hash, has the GPU hash the buffers that a launch points to, before and after it, and what
// each copy and memset has written. All of that is queued in the call's own stream.
#pragma once

#include <memory>

#include "interposer/state/kernels.h"

namespace cudatap {

class HashedOperation;
struct PointedBuffers;

// A launch whose record has been written, and which is about to be forwarded.
struct LaunchToHash {
  uint64_t number;
  const KernelRef& kernel;
  const StreamRef& stream;
  Bytes parameters;
  // For a graph's node, what Hasher::buffers_now gave when its parameters were set. Else null.
  const PointedBuffers* buffers = nullptr;
};

// Without --hash, its functions do nothing.
class Hasher {
 public:
  Hasher(const Recording& recording, const Driver& driver, Series& calls, Series& late,
         uint32_t process);
  ~Hasher();

  bool is_on() const { return state_ != nullptr; }

  // From now on it hears of the variables that `modules` records.
  void follow(Modules& modules);

  // Loading the hash kernel waits for running kernels, which may be waiting for the host. So call
  // this before every launch, also one that a filter leaves out.
  [[gnu::noinline]] void prepare(const StreamRef& stream);

  // Call these once the thing's record is written.
  void allocated(const segment::Allocation& allocation);
  void tensor_allocated(uint64_t address, uint64_t size);
  void mapped(uint64_t address, uint64_t size, CUmemGenericAllocationHandle memory);
  void context_ended(uint32_t context);

  // Call these before its record is written. `stream` is segment::kNone for a free in no stream.
  void freeing(uint64_t address, uint32_t stream);
  void freeing_tensor(uint64_t address);
  void unmapping(uint64_t address, uint64_t size);
  void unloading(const LoadedImage* image);
  // In place of those, once the recording has stopped.
  void wait_for_all();

  // An ordinary load from where a multicast object is mapped is undefined.
  void set_multicast(CUmemGenericAllocationHandle memory, bool is_multicast);

  // The buffers that `parameters` point to. A captured launch's tensors are gone when it runs.
  std::shared_ptr<const PointedBuffers> buffers_now(Bytes parameters);

 private:
  friend class HashedLaunch;
  friend class HashedWrite;
  struct State;

  std::unique_ptr<State> state_;
};

// Hashes before the launch when it is constructed. The hasher must be on.
// Without noinline, all of the hashing would be compiled into each wrapper of a launch.
class HashedLaunch {
 public:
  [[gnu::noinline]] HashedLaunch(Hasher& hasher, const LaunchToHash& launch);

  // Hashes after it.
  [[gnu::noinline]] void returned(CUresult result) const;

 private:
  std::shared_ptr<HashedOperation> operation_;
};

// The same for a copy or a memset that is about to be forwarded, and is not being captured. For a
// graph's node, `buffers` is what Hasher::buffers_now gave for its addresses.
class HashedWrite {
 public:
  HashedWrite(Hasher& hasher, const segment::Copy& copy, const StreamRef& stream,
              const PointedBuffers* buffers = nullptr);
  HashedWrite(Hasher& hasher, const segment::Memset& fill, const StreamRef& stream,
              const PointedBuffers* buffers = nullptr);

  void returned(CUresult result) const;

 private:
  std::shared_ptr<HashedOperation> operation_;
  bool waits_ = false;
};

}  // namespace cudatap
