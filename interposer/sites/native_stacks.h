// Takes a thread's stack of machine code, as places in the files that it was loaded from.
#pragma once

#include <mutex>
#include <vector>

#include "interposer/sites/loaded_object.h"
#include "interposer/sites/stack_records.h"

namespace cudatap {

class NativeStacks {
 public:
  NativeStacks(Series& calls, StackRecords& records);

  // The stack's id. It starts at this library's caller, and ends before any frame in `boundary`.
  uint32_t take(const LoadedObject& boundary);

 private:
  struct Binary {
    LoadedObject object;
    uint32_t id;
  };

  segment::Frame frame_at(uintptr_t return_address);
  uint32_t record_binary(const LoadedObject& object);

  Series& calls_;
  StackRecords& records_;
  const LoadedObject own_;
  std::mutex mutex_;
  // `loaded_` holds while this does: after an unload, another library may lie at an address.
  uint64_t unloads_ = 0;
  std::vector<Binary> loaded_;
  Interned binaries_;
};

}  // namespace cudatap
