// Takes a thread's stack of machine code, as places in the files that it was loaded from.
#pragma once

#include <mutex>
#include <vector>

#include "interposer/sites/frame_rule.h"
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

  // What is known of a return address.
  struct Place {
    uintptr_t address = 0;
    uint64_t offset = 0;
    uint32_t binary = 0;
    bool has_rule = false;
    FrameRule rule;
  };
  static constexpr int kPlaceBits = 14;

  // These fill `frames_`. The first gives up at a frame without a FrameRule.
  [[gnu::noinline]] bool follow_rules(const LoadedObject& boundary);
  void unwind(const LoadedObject& boundary);
  const Place& place_of(uintptr_t return_address);
  void forget_places();
  segment::Frame frame_at(uintptr_t return_address);
  uint32_t record_binary(const LoadedObject& object);

  Series& calls_;
  StackRecords& records_;
  const LoadedObject own_;
  std::mutex mutex_;
  // The next two hold while this does: after an unload, another library may lie at an address.
  uint64_t unloads_ = 0;
  std::vector<Binary> loaded_;
  // A hash table, of which at most half is taken.
  std::vector<Place> places_ = std::vector<Place>(size_t{1} << kPlaceBits);
  size_t taken_places_ = 0;
  std::vector<segment::Frame> frames_;
  Interned binaries_;
};

}  // namespace cudatap
