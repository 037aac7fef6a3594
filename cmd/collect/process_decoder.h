// Turns the segment records of one process into the records of the run file.
#pragma once

#include <optional>
#include <vector>

#include "cmd/collect/allocations.h"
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
  // A definition that is written when a launch first needs it.
  template <class Record>
  struct Deferred {
    Record record;
    bool written = false;
  };

  void decode(SegmentRecord& record);
  void decode_process(SegmentRecord& record);
  void decode_module(CheckedReader& content);
  void decode_kernel(CheckedReader& content);
  bool decode_launch(SegmentRecord& record, bool last_chance);
  void decode_allocation(SegmentRecord& record);
  void decode_copy(SegmentRecord& record);
  void decode_memset(SegmentRecord& record);
  void decode_remark(CheckedReader& content);
  run::Id kernel_id(uint32_t local);

  RunInProgress& run_;
  SeriesReader calls_;
  SeriesReader late_;
  Snapshots snapshots_;
  Allocations allocations_;
  segment::Tally tally_{};

  // By the process's own ids.
  std::optional<run::Id> process_;
  std::vector<run::Id> threads_;
  std::vector<run::Id> contexts_;
  std::vector<run::Id> streams_;
  std::vector<Deferred<run::Module>> modules_;
  std::vector<Deferred<run::Kernel>> kernels_;
};

}  // namespace cudatap
