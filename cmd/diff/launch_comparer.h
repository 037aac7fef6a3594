// Compares a launch with its counterpart. Allocations pair up at their first use, so the steps must
// come in the order of the run.
#pragma once

#include <array>
#include <map>

#include "cmd/diff/lane_alignment.h"
#include "cmd/diff/options.h"
#include "cmd/diff/value_comparer.h"

namespace cudatap::diff {

class LaunchComparer {
 public:
  LaunchComparer(const Side& a, const Side& b, AllocationPairing& pairing, const Options& options)
      : a_(a), b_(b), values_(a, b, pairing, options) {}

  // The result lasts until the next call.
  Findings& compare(Step step);

 private:
  using Launch = run_file::Launch;

  void compare_configuration(const Launch& a, const Launch& b);
  void compare_attributes(const Launch& a, const Launch& b);
  const types::Variable& read_as(const types::Variable& own, const types::Variable& counterpart);
  void compare_variables(const ReadValue& a, const ReadValue& b, const std::string& hash_a,
                         const std::string& hash_b, const Mismatch& place, Findings& findings);
  void compare_arguments(const Launch& a, const Launch& b);
  void compare_constants(const Launch& a, const Launch& b);
  Findings compare_symbols(const Launch& a, const Launch& b, Id reader_a, Id reader_b);

  const Side& a_;
  const Side& b_;
  ValueComparer values_;
  Findings findings_;
  std::vector<run_file::ByteRange> unused_in_a_;
  std::vector<run_file::ByteRange> unused_in_b_;
  // By the two constant banks, which most launches share with the one before, and their readers.
  std::map<std::array<Id, 4>, Findings> constant_findings_;
  uint64_t mismatches_remembered_ = 0;
  // By an untyped variable and its counterpart.
  std::map<std::pair<const types::Variable*, const types::Variable*>, types::Variable> borrowed_;
  uint64_t relinks_seen_ = 0;
};

}  // namespace cudatap::diff
