// Lays out the record of a launch, or of the graph node that stands for one.
#pragma once

#include "interposer/capture/launch.h"

namespace cudatap {

// It keeps the views of its arguments.
class LaunchRecord {
 public:
  LaunchRecord(const LaunchRequest& request, const LaunchTarget& target, const Arguments& arguments,
               const SnapshotRequest& snapshot);
  LaunchRecord(const LaunchRecord&) = delete;
  LaunchRecord& operator=(const LaunchRecord&) = delete;

  // The request's, and a cluster size that was set on the function.
  std::span<const CUlaunchAttribute> attributes() const { return attributes_; }

  size_t tail_size() const;
  // `tail` holds tail_size() zeros.
  void fill(uint64_t number, segment::Launch& launch, std::byte* tail) const;

 private:
  Bytes slot() const;
  Bytes unreadable() const { return std::as_bytes(std::span(arguments_.unreadable())); }
  Bytes supplied() const { return short_size_ ? bytes_of(*short_size_) : Bytes{}; }

  const LaunchRequest& request_;
  const LaunchTarget& target_;
  const Arguments& arguments_;
  SnapshotRequest snapshot_;
  std::optional<uint16_t> short_size_;
  std::span<const CUlaunchAttribute> attributes_;
  std::vector<CUlaunchAttribute> completed_;
};

}  // namespace cudatap
