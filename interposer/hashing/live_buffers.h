// The allocations, tensors and variables that a process has now, and the parts of them to hash.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "common/format/contents.h"
#include "interposer/sink/series.h"

namespace cudatap {

struct LiveBuffer {
  segment::Allocation allocation;
  // Given at its first use.
  uint32_t id = segment::kNone;
  // It is known to have no byte that nothing has written.
  bool is_written = false;
  bool has_tensors = false;
  bool is_freed = false;

  uint64_t start() const {
    return allocation.device_address != 0 ? allocation.device_address : allocation.address;
  }
  uint64_t end() const { return start() + allocation.size; }
  bool is_on_host() const {
    return allocation.kind == AllocationKind::pinned ||
           allocation.kind == AllocationKind::registered;
  }
};

struct PointedBuffer {
  uint64_t address;
  std::shared_ptr<LiveBuffer> buffer;
};

struct PointedBuffers {
  std::vector<PointedBuffer> list;
};

// For one thread at a time.
class LiveBuffers {
 public:
  explicit LiveBuffers(Series& calls) : calls_(calls) {}

  void add(const segment::Allocation& allocation);
  void add_tensor(uint64_t address, uint64_t size);
  void map(uint64_t address, uint64_t size, bool is_multicast);
  void unmap(uint64_t address, uint64_t size);
  // Returns what was there, or null.
  std::shared_ptr<LiveBuffer> remove(uint64_t address);
  void remove_tensor(uint64_t address);
  void remove_context(uint32_t context);
  void remove_owner(uint64_t owner);

  // The innermost buffer around `address`, else one that ends there, else null.
  std::shared_ptr<LiveBuffer> find(uint64_t address) const;
  // Appends the buffer of each aligned word that has one, and gives it its id.
  void find_all(Bytes words, PointedBuffers& found);
  uint32_t id_of(LiveBuffer& buffer);

  // What to hash for a pointer: the whole buffer, unless that is huge or only partly mapped. Empty
  // if no memory is there.
  std::optional<content::Span> part_for(const PointedBuffer& pointer) const;
  // An address in `part` for each mapping that it touches, since each has its own access rights.
  std::vector<uint64_t> probes_of(content::Span part) const;
  bool has_multicast(content::Span part) const;

  // Sorted: tensors and variables, and the allocations that are neither.
  const std::vector<content::Span>& inner_spans();
  std::vector<content::Span> outer_spans() const;
  // It rises with every change, but where a tensor comes or goes within its allocation.
  uint64_t version() const { return version_; }

 private:
  using Layer = std::map<uint64_t, std::shared_ptr<LiveBuffer>>;

  template <class Predicate>
  void remove_if(const Predicate& gone);
  void note_tensor(uint64_t start, const LiveBuffer* buffer);
  std::optional<content::Span> mapped_around(uint64_t address, content::Span within) const;

  Series& calls_;
  // By LiveBuffer::start. Tensors and variables are inner.
  Layer inner_;
  Layer outer_;
  // The start on the device of host memory that has another address there.
  std::map<uint64_t, uint64_t> device_addresses_;
  // The end of each by its start.
  std::map<uint64_t, uint64_t> mappings_;
  std::map<uint64_t, uint64_t> multicast_mappings_;
  uint32_t ids_ = 0;
  uint64_t version_ = 1;
  // Those of `inner_`, while the two versions are equal. A framework's tensors come and go between
  // any two launches.
  std::vector<content::Span> inner_spans_;
  uint64_t version_of_spans_ = 0;
};

}  // namespace cudatap
