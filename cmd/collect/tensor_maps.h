// Writes each shape of TMA descriptor once, however often the program encodes it.
#pragma once

#include <unordered_set>

#include "cmd/collect/run_writer.h"
#include "common/format/segment.h"

namespace cudatap {

class TensorMaps {
 public:
  explicit TensorMaps(RunWriter& writer) : writer_(writer) {}

  // False if the descriptor does not start with its tensor's address, as all known ones do.
  bool add(const segment::TensorMap& raw);

 private:
  RunWriter& writer_;
  std::unordered_set<Hash> written_;
};

}  // namespace cudatap
