// What the buffers of a run held before and after its launches, and what wrote them in between.
#pragma once

#include "cmd/records/contents.h"
#include "cmd/run_file/run.h"

namespace cudatap::run_file {

// A buffer as one launch found and left it. A buffer is an allocation, or a part of a huge one.
struct BufferUse {
  uint64_t launch = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  run::ContentHash before;
  run::ContentHash after;
  // Zeros where nothing changed.
  content::Changes changes{};
  Id allocation = kNoId;
  // The buffer's use before this one, into Contents::uses. kNoId where its life starts here.
  Id previous = kNoId;
  // The writes to its allocation since then, into Contents::writes.
  uint32_t first_write = 0;
  uint32_t end_write = 0;
  Skip skipped = Skip::none;
  bool knows_changes = false;
  bool is_unfinished = false;
  bool is_released = false;
  // Another stream worked on it meanwhile.
  bool has_raced = false;

  bool is_changed() const { return before.raw != after.raw; }
};

struct BufferWrite {
  run::Write record;
  // How many uses came before it.
  uint32_t position = 0;
  // Where a copy's bytes come from. Through earlier copies, that may be another allocation than
  // its source; kNoId for the host and for a memset.
  Id origin = kNoId;
  // The last use of that buffer before then, or kNoId.
  Id origin_use = kNoId;

  bool covers(uint64_t offset, uint64_t size) const {
    return !record.gaps && record.offset <= offset && size <= record.size &&
           offset - record.offset <= record.size - size;
  }
  bool touches(const BufferUse& use) const {
    return record.offset < use.offset + use.size && use.offset < record.offset + record.size;
  }
};

struct Contents {
  struct OfLaunch {
    uint64_t launch;
    uint32_t first_use;
    uint32_t end_use;
  };
  struct Race {
    Id allocation;
    uint64_t first_launch;
    // The uses that came before it was seen.
    uint32_t end_use;
  };

  // In the order of their calls. Those of one launch are sorted by allocation and offset.
  std::vector<BufferUse> uses;
  // By allocation, and then in the order of their calls.
  std::vector<BufferWrite> writes;
  std::vector<OfLaunch> launches;
  // Empty once the uses are marked.
  std::vector<Race> races;

  std::span<const BufferUse> of_launch(uint64_t n) const;
  Id id_of(const BufferUse& use) const { return static_cast<Id>(&use - uses.data()); }
};

// Of one launch's uses, the one that has this place in it. Null if there is none.
const BufferUse* find_use(std::span<const BufferUse> uses, Id allocation, uint64_t offset);

// These take the records in the file's order. Damage throws Error.
void add_contents(Run& run, run::LaunchContents record);
void add_write(Run& run, const run::Write& write);
// Call it once all records are read, and the launches sorted. A run that was recorded with --hash
// then has its `contents`.
void finish_contents(Run& run);

}  // namespace cudatap::run_file
