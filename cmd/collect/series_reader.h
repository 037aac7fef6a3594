// Reads a series of segments, also while a process is still writing it.
#pragma once

#include <optional>
#include <string>

#include "common/base/checked_reader.h"
#include "common/base/file.h"
#include "common/format/segment.h"

namespace cudatap {

// Valid until its reader moves on.
struct SegmentRecord {
  segment::Type type;
  uint32_t outcome;
  uint64_t time;
  // The body, then the tail.
  CheckedReader content;

  bool in_progress() const { return segment::has_outcome(type) && outcome == 0; }
};

// Damage throws Error.
class SeriesReader {
 public:
  explicit SeriesReader(std::string prefix) : prefix_(std::move(prefix)) {}

  // The next record, if one has been committed.
  std::optional<SegmentRecord> peek();
  // Moves past the record that peek() gave.
  void pop() { position_ += peeked_size_; }

 private:
  std::string prefix_;
  Mapping segment_;
  uint32_t next_index_ = 0;
  size_t position_ = 0;
  size_t peeked_size_ = 0;
};

}  // namespace cudatap
