// One of the two runs, with keys for its launches that leave out addresses, handles and times.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cmd/diff/neighbours.h"
#include "cmd/diff/options.h"
#include "cmd/diff/pool_flow.h"
#include "cmd/diff/reading.h"
#include "cmd/diff/token.h"
#include "cmd/run_file/byte_use.h"
#include "cmd/types/typed_run.h"

namespace cudatap::diff {

using run::Id;
using run_file::kNoId;

// Indices into a run's launches, rising: those of one process, stream or thread.
using Lane = std::vector<uint32_t>;

class Side {
 public:
  // `typed` must outlive this. `other` is the run that it is compared with.
  Side(const types::TypedRun& typed, const types::TypedRun& other, const Options& options);

  const types::TypedRun& typed() const { return typed_; }
  const run_file::Run& run() const { return typed_.run(); }
  const run_file::Launch& launch(uint32_t index) const { return run().launches[index]; }
  const std::string& kernel_name_of(uint32_t index) const {
    return typed_.kernel_name(launch(index).kernel);
  }
  // The hash, which is empty if the run has none.
  const std::string& code_of(uint32_t index) const {
    return run().kernels[launch(index).kernel].code;
  }
  const Options& options() const { return options_; }
  // Null if the run has none, and with --strict.
  const run_file::Baseline* baseline_in_force() const {
    return options_.strict ? nullptr : run().baseline.get();
  }
  const Neighbours& neighbours() const { return neighbours_; }
  const run_file::ParameterUse& parameter_use(Id kernel) const { return parameter_uses_[kernel]; }
  const PoolFlow& pool_flow() const { return pool_flow_; }
  // Its recording stopped before the program did.
  bool cut_short() const { return cut_short_; }
  // False where one run has graphs for the other's streams.
  bool compares_streams() const { return compares_streams_; }
  bool compares(const run::Attribute& attribute) const;

  uint64_t kernel_key(const run_file::Launch& launch) const { return kernel_keys_[launch.kernel]; }
  // Knows a pointer's offset, but not its allocation.
  uint64_t content_key(uint32_t index) const { return content_keys_[index]; }
  // `labels` has a key for each allocation, or is empty. The bytes of the parameters for which
  // `skipped` has anything but 0 do not count.
  Token token(uint32_t index, std::span<const uint64_t> labels,
              std::span<const uint8_t> skipped = {}) const;

 private:
  uint64_t configuration_key(const run_file::Launch& launch) const;
  uint64_t address_key(uint64_t address, const run_file::Pointer* pointer) const;
  std::optional<uint64_t> stray_key(const run_file::Launch& launch, uint64_t word,
                                    bool is_address) const;
  run_file::Bank read_part_of(const run_file::Launch& launch, std::span<const uint8_t> skipped,
                              ByteBuffer& room) const;
  uint64_t constants_key(Id module, const run_file::Bank& bank) const;

  const types::TypedRun& typed_;
  Options options_;
  LikelyVariables variables_;
  Neighbours neighbours_;
  PoolFlow pool_flow_;
  bool cut_short_ = false;
  bool compares_streams_ = true;
  // These two are by kernel. The second has what no kernel of its name reads, in either run.
  std::vector<run_file::ParameterUse> parameter_uses_;
  std::vector<std::vector<run_file::ByteRange>> never_read_;
  std::vector<uint64_t> kernel_keys_;
  std::vector<uint64_t> attribute_keys_;
  std::vector<uint64_t> constants_keys_;
  std::vector<uint64_t> content_keys_;
};

}  // namespace cudatap::diff
