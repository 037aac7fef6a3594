// With --hash, has the GPU hash the buffers that a launch points to, before and after it.
#pragma once

#include <memory>

#include "interposer/state/kernels.h"

namespace cudatap {

// A launch whose record has been written, and which is about to be forwarded.
struct LaunchToHash {
  uint64_t number;
  const KernelRef& kernel;
  const StreamRef& stream;
  Bytes parameters;
  // For a graph's node, what Hasher::buffers_now gave when its parameters were set. Else null.
  const struct PointedBuffers* buffers = nullptr;
};

class Hasher {
 public:
  Hasher(const Recording& recording, const Driver& driver, Series& calls, Series& late,
         Contexts& contexts, uint32_t process);

  bool is_on() const { return is_on_; }

  // The buffers that `parameters` point to. A captured launch's tensors are gone when it runs.
  std::shared_ptr<const PointedBuffers> buffers_now(Bytes parameters);

 private:
  bool is_on_;
};

// Hashes before the launch when it is constructed.
class HashedLaunch {
 public:
  HashedLaunch(Hasher& hasher, const LaunchToHash& launch);

  // Hashes after it.
  void returned(CUresult result) const;
};

}  // namespace cudatap
