// Turns the segment records of one process into the records of the run file.
#pragma once

#include <optional>
#include <vector>

#include "cmd/collect/content_decoder.h"
#include "cmd/collect/fault_decoder.h"
#include "cmd/collect/graph_decoder.h"
#include "cmd/collect/host_memory_decoder.h"
#include "cmd/collect/limits_decoder.h"
#include "cmd/collect/site_decoder.h"
#include "cmd/collect/synchronisation_decoder.h"

namespace cudatap {

// Damage throws Error.
class ProcessDecoder {
 public:
  ProcessDecoder(RunInProgress& run, GraphTotals& graphs, const std::string& folder,
                 uint32_t index);
  ProcessDecoder(const ProcessDecoder&) = delete;
  ProcessDecoder& operator=(const ProcessDecoder&) = delete;

  // Takes in all that the late series has so far.
  void read_late();

  // When the process's next call was made, if its record is there.
  std::optional<uint64_t> next_time();
  // Decodes that record. False if it has to wait, for the call to return or for its snapshot.
  // With `last_chance`, it is written with what is known.
  bool decode_next(bool last_chance);

  FaultDecoder& faults() { return faults_; }

  bool had_context() const { return !process_.contexts.empty(); }
  const segment::Tally& tally() const { return tally_; }

 private:
  bool decode(SegmentRecord& record, bool last_chance);
  // Of the types that wait for nothing from the GPU.
  void decode_at_once(SegmentRecord& record);
  void decode_call(SegmentRecord& record);
  void decode_process(SegmentRecord& record);
  bool decode_launch(SegmentRecord& record, bool last_chance);
  void decode_allocation(SegmentRecord& record);
  void decode_copy(SegmentRecord& record);
  void decode_memset(SegmentRecord& record);
  void decode_remark(CheckedReader& content);

  RunInProgress& run_;
  SeriesReader calls_;
  SeriesReader late_;
  ProcessInProgress process_;
  SiteDecoder sites_{process_};
  GraphDecoder graphs_;
  ContentDecoder contents_{process_};
  HostMemoryDecoder host_memory_{process_};
  SynchronisationDecoder synchronisation_{process_};
  LimitsDecoder limits_{process_, sites_};
  FaultDecoder faults_{process_, sites_};
  segment::Tally tally_{};
};

}  // namespace cudatap
