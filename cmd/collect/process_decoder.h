// Turns the segment records of one process into the records of the run file.
#pragma once

#include <optional>
#include <vector>

#include "cmd/collect/allocations.h"
#include "cmd/collect/definitions.h"
#include "cmd/collect/run_in_progress.h"
#include "cmd/collect/series_reader.h"

namespace cudatap {

// Damage throws Error.
class ProcessDecoder {
 public:
  ProcessDecoder(RunInProgress& run, const std::string& folder, uint32_t index);

  // Takes in all that the late series has so far.
  void read_late();

  // When the process's next call was made, if its record is there.
  std::optional<uint64_t> next_time();
  // Decodes that record. False if it has to wait, for the call to return or for its snapshot.
  // With `last_chance`, it is written with what is known.
  bool decode_next(bool last_chance);

  bool had_context() const { return !contexts_.empty(); }
  const segment::Tally& tally() const { return tally_; }

 private:
  void decode(SegmentRecord& record);
  void decode_process(SegmentRecord& record);
  bool decode_launch(SegmentRecord& record, bool last_chance);
  void decode_allocation(SegmentRecord& record);
  void decode_copy(SegmentRecord& record);
  void decode_memset(SegmentRecord& record);
  void decode_remark(CheckedReader& content);

  RunInProgress& run_;
  SeriesReader calls_;
  SeriesReader late_;
  Snapshots snapshots_;
  Allocations allocations_;
  Definitions definitions_;
  segment::Tally tally_{};

  // By the process's own ids.
  std::optional<run::Id> process_;
  std::vector<run::Id> threads_;
  std::vector<run::Id> contexts_;
  std::vector<run::Id> streams_;
};

}  // namespace cudatap
