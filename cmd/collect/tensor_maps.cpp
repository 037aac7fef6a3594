#include "cmd/collect/tensor_maps.h"

#include <algorithm>

namespace cudatap {
namespace {

template <class Number, size_t kMost>
std::vector<Number> first(const std::array<Number, kMost>& numbers, size_t count) {
  return {numbers.begin(), numbers.begin() + std::min(count, kMost)};
}

}  // namespace

bool TensorMaps::add(const segment::TensorMap& raw) {
  if (std::memcmp(raw.bytes.data(), &raw.address, sizeof raw.address) != 0) return false;
  const Bytes shape = Bytes(raw.bytes).subspan(run::TensorMap::kAddressSize);
  if (!written_.insert(hash_of(shape)).second) return true;
  run::TensorMap map{.shape = {shape.begin(), shape.end()},
                     .kind = raw.kind,
                     .data_type = raw.data_type,
                     .global_dim = first(raw.global_dim, raw.rank),
                     .global_strides = first(raw.global_strides, raw.rank - 1),
                     .element_strides = first(raw.element_strides, raw.rank),
                     .interleave = raw.interleave,
                     .swizzle = raw.swizzle,
                     .l2_promotion = raw.l2_promotion,
                     .oob_fill = raw.oob_fill};
  if (raw.kind == TensorMapKind::tiled) {
    map.box_dim = first(raw.box_dim, raw.rank);
  } else {
    const bool is_wide = raw.kind == TensorMapKind::im2col_wide;
    map.lower_corner = first(raw.lower_corner, is_wide ? 1 : raw.rank - 2);
    map.upper_corner = first(raw.upper_corner, is_wide ? 1 : raw.rank - 2);
    map.channels_per_pixel = raw.channels_per_pixel;
    map.pixels_per_column = raw.pixels_per_column;
    if (is_wide) map.mode = raw.mode;
  }
  writer_.write(map);
  return true;
}

}  // namespace cudatap
