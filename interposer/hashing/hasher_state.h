// What a hasher knows, and the steps that hashing a launch and hashing a write share.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "interposer/hashing/address_lists.h"
#include "interposer/hashing/hashed_operation.h"
#include "interposer/hashing/hasher.h"
#include "interposer/hashing/live_buffers.h"

namespace cudatap {

struct PartToHash {
  std::shared_ptr<LiveBuffer> buffer;
  content::Span span;
  segment::BufferPart record;
  bool may_hold_leftovers;
};

// What a copy or a memset is about to do.
struct WriteToHash {
  WriteKind kind;
  uint64_t to;
  uint64_t from;
  uint64_t width;
  uint64_t rows;
  uint64_t pitch;
  // False for a copy in three dimensions, whose record lacks the distance between its slices.
  bool is_placed;
};

struct Hasher::State {
  using Lock = std::unique_lock<std::mutex>;
  using Operation = std::shared_ptr<HashedOperation>;

  State(const Recording& recording, const Driver& own, Series& to_calls, Series& late,
        uint32_t process)
      : driver(own),
        calls(to_calls),
        ring(own, late, digests_path(recording.folder(), process)),
        buffers(to_calls) {}

  Operation start_launch(const LaunchToHash& launch);
  Operation start_write(const WriteToHash& write, const StreamRef& stream,
                        const PointedBuffers* pointed);

  Operation operation_in(const StreamRef& stream);
  bool take_slot(HashedOperation& operation, const StreamRef& stream, size_t room = 0);
  ByteBuffer read_constants(const ConstantBank& bank, const StreamRef& stream);
  std::vector<PartToHash> parts_for(const PointedBuffers& pointed);
  PartToHash part_of(const std::shared_ptr<LiveBuffer>& buffer, std::optional<content::Span> span);
  std::optional<bool> can_read(content::Span span);
  void note(const std::string& cause);

  const Driver& driver;
  Series& calls;
  DigestRing ring;
  // For all below. It is held from when buffers are chosen until their slot is taken, so a thread
  // that frees one either comes before that or finds the slot.
  std::mutex mutex;
  LiveBuffers buffers;
  AddressLists address_lists;
  std::map<uint32_t, std::shared_ptr<HashKernel>> kernels;
  // By their address.
  std::map<uint64_t, ByteBuffer> last_constants;
  std::set<CUmemGenericAllocationHandle> multicast_objects;
  std::set<std::string> noted;
};

}  // namespace cudatap
