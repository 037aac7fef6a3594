// Finds the value of each constant snapshot of one process: in its ring, or in its late series
// where the library has saved the slot to use it again.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "cmd/records/records.h"
#include "common/base/file.h"
#include "common/format/ring.h"
#include "common/format/segment.h"

namespace cudatap {

class RunWriter;

// The run's `constants` records: each distinct value is written once.
class ConstantValues {
 public:
  explicit ConstantValues(RunWriter& writer) : writer_(writer) {}

  // Holds a value back until a launch refers to it.
  void offer(const Hash& hash, Bytes value);
  // Empty if the value was never offered.
  std::optional<run::Id> id_of(const Hash& hash);

 private:
  RunWriter& writer_;
  std::unordered_map<Hash, ByteBuffer> offered_;
  std::unordered_map<Hash, run::Id> written_;
};

class Snapshots {
 public:
  Snapshots(ConstantValues& values, std::string ring_path)
      : values_(values), ring_path_(std::move(ring_path)) {}

  void add_saved(const segment::Snapshot& saved, Bytes value);

  struct Found {
    // False while the copy may still arrive.
    bool settled = false;
    std::optional<run::Id> value;
  };
  Found take(const ring::SlotAddress& slot);

 private:
  const std::byte* in_ring(const ring::SlotAddress& slot);

  ConstantValues& values_;
  std::string ring_path_;
  Mapping ring_;
  // A ticket is in one of these from its first appearance to its second, so both stay small.
  std::unordered_map<uint64_t, Hash> saved_;
  std::unordered_set<uint64_t> taken_from_ring_;
  ByteBuffer copy_;
};

}  // namespace cudatap
