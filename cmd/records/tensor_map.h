// A TMA descriptor, and the arguments of the cuTensorMapEncode call that made it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/base/bytes.h"
#include "common/format/kinds.h"

namespace cudatap::run {

// The members are named after the calls' parameters. Enumerations have the driver's numbers.
struct TensorMap {
  static constexpr uint32_t kSize = 128;
  static constexpr uint32_t kAddressSize = 8;

  // All but the tensor's address, which comes first. So one record serves for every address, also
  // one that cuTensorMapReplaceAddress put there.
  ByteBuffer shape;
  TensorMapKind kind = TensorMapKind::tiled;
  uint32_t data_type = 0;
  std::vector<uint64_t> global_dim;
  std::vector<uint64_t> global_strides;
  std::vector<uint32_t> box_dim;
  std::vector<int32_t> lower_corner;
  std::vector<int32_t> upper_corner;
  std::optional<uint32_t> channels_per_pixel;
  std::optional<uint32_t> pixels_per_column;
  std::vector<uint32_t> element_strides;
  uint32_t interleave = 0;
  std::optional<uint32_t> mode;
  uint32_t swizzle = 0;
  uint32_t l2_promotion = 0;
  uint32_t oob_fill = 0;
};

}  // namespace cudatap::run
