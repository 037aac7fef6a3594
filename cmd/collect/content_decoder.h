// Turns the hashes of one process's buffers into the run's records.
#pragma once

#include "cmd/collect/content_digests.h"
#include "cmd/collect/content_races.h"
#include "cmd/collect/process_in_progress.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Damage throws Error.
class ContentDecoder {
 public:
  explicit ContentDecoder(ProcessInProgress& process)
      : process_(process), digests_(digests_path(process.folder, process.index)) {}

  // Takes a record of its family, from either series. False if it has to wait.
  bool decode(SegmentRecord& record, bool last_chance);

 private:
  struct Buffer {
    run::Id allocation;
    uint64_t size;
  };

  bool decode_launch(CheckedReader& content, bool last_chance);
  bool decode_write(CheckedReader& content, bool last_chance);
  const std::optional<Buffer>& buffer_of(const segment::BufferPart& part) const;

  ProcessInProgress& process_;
  Digests digests_;
  ContentRaces races_;
  // By the library's ids. Empty for one that the run has no allocation for.
  std::vector<std::optional<Buffer>> buffers_;
};

}  // namespace cudatap
