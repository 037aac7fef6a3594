#include "cmd/types/descriptor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "cmd/types/value.h"

namespace cudatap::types {
namespace {

using run::TensorMap;

// CUTLASS and Triton clear this bit of a small tensor's descriptor, to get round a driver's fault.
constexpr size_t kClearedBit = 85;

struct Match {
  const TensorMap* map = nullptr;
  bool bit_cleared = false;
};

Match match_of(const run_file::Run& run, Bytes descriptor) {
  const auto& known = run.tensor_maps;
  std::string shape(as_text(descriptor.subspan(TensorMap::kAddressSize)));
  if (const auto found = known.find(shape); found != known.end()) return {&found->second};
  shape[kClearedBit / 8 - TensorMap::kAddressSize] |= 1 << kClearedBit % 8;
  const auto found = known.find(shape);
  return found != known.end() ? Match{&found->second, true} : Match{};
}

Match match_at(const Value& value, uint32_t at) {
  if (value.run.tensor_maps.empty() || value.bank == nullptr || !value.variable.may_point_at(at))
    return {};
  return match_of(value.run, value.bytes().subspan(at, TensorMap::kSize));
}

// Strides in bytes, rising, with their numbers of elements. Neighbours with no gap count as one,
// since XLA splits a dimension that is longer than its tile.
std::vector<std::pair<uint64_t, uint64_t>> layout_of(const TensorMap& map) {
  // By CUtensorMapDataType. The packed types have none, so their first dimension stands alone.
  constexpr std::array<uint8_t, 13> kSizes{1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  std::vector<std::pair<uint64_t, uint64_t>> dimensions;
  uint64_t stride = map.data_type < kSizes.size() ? kSizes[map.data_type] : 0;
  for (size_t i = 0; i < map.global_dim.size(); ++i) {
    if (map.global_dim[i] != 1) dimensions.emplace_back(stride, map.global_dim[i]);
    if (i < map.global_strides.size()) stride = map.global_strides[i];
  }
  std::ranges::sort(dimensions);
  std::vector<std::pair<uint64_t, uint64_t>> merged;
  for (const auto& dimension : dimensions) {
    if (!merged.empty() && merged.back().first * merged.back().second == dimension.first) {
      merged.back().second *= dimension.second;
    } else {
      merged.push_back(dimension);
    }
  }
  return merged;
}

std::string enumerator(uint32_t value, std::initializer_list<const char*> names) {
  return value < names.size() ? names.begin()[value] : std::to_string(value);
}

}  // namespace

bool is_descriptor(const Value& value, uint32_t at) {
  return match_at(value, at).map != nullptr;
}

bool differ_in_tiles_alone(const run_file::Run& run, Bytes descriptor,
                           const run_file::Run& other_run, Bytes other) {
  if (descriptor.size() != TensorMap::kSize || other.size() != TensorMap::kSize) return false;
  const TensorMap* one = match_of(run, descriptor).map;
  const TensorMap* two = match_of(other_run, other).map;
  const auto rest = [](const TensorMap* map) {
    std::vector<uint32_t> steps = map->element_strides;
    std::erase(steps, 1);
    return std::tuple(map->kind, map->data_type, map->interleave, map->oob_fill, map->lower_corner,
                      map->upper_corner, steps, layout_of(*map));
  };
  return one != nullptr && two != nullptr && rest(one) == rest(two);
}

EncodingCall encoding_call(const Value& value, const Field& descriptor) {
  const Match match = match_at(value, descriptor.at);
  const TensorMap& map = *match.map;
  const bool is_wide = map.kind == TensorMapKind::im2col_wide;
  EncodingCall call{"cuTensorMapEncode" +
                    enumerator(static_cast<uint32_t>(map.kind), {"Tiled", "Im2col", "Im2colWide"})};
  const auto add = [&call](std::string_view name, std::string text) {
    call.arguments.push_back({std::string(name), std::move(text)});
  };
  const auto add_list = [&](std::string_view name, const auto& numbers) {
    if (!numbers.empty()) add(name, fmt::format("{{{}}}", fmt::join(numbers, ", ")));
  };
  add("tensorDataType",
      enumerator(map.data_type,
                 {"UINT8", "UINT16", "UINT32", "INT32", "UINT64", "INT64", "FLOAT16", "FLOAT32",
                  "FLOAT64", "BFLOAT16", "FLOAT32_FTZ", "TFLOAT32", "TFLOAT32_FTZ", "16U4_ALIGN8B",
                  "16U4_ALIGN16B", "16U6_ALIGN16B"}));
  add("tensorRank", std::to_string(map.global_dim.size()));
  add(kTensorAddress,
      format_address(value.run, value.bank->word_at(value.variable.offset + descriptor.at),
                     value.variable.pointer_at(*value.bank, descriptor.at)));
  add_list("globalDim", map.global_dim);
  add_list("globalStrides", map.global_strides);
  add_list("boxDim", map.box_dim);
  add_list(is_wide ? "pixelBoxLowerCornerWidth" : "pixelBoxLowerCorner", map.lower_corner);
  add_list(is_wide ? "pixelBoxUpperCornerWidth" : "pixelBoxUpperCorner", map.upper_corner);
  if (map.channels_per_pixel) add("channelsPerPixel", std::to_string(*map.channels_per_pixel));
  if (map.pixels_per_column) add("pixelsPerColumn", std::to_string(*map.pixels_per_column));
  add_list("elementStrides", map.element_strides);
  add("interleave", enumerator(map.interleave, {"NONE", "16B", "32B"}));
  if (map.mode) add("mode", enumerator(*map.mode, {"W", "W128"}));
  add("swizzle", enumerator(map.swizzle, {"NONE", "32B", "64B", "128B", "128B_ATOM_32B",
                                          "128B_ATOM_32B_FLIP_8B", "128B_ATOM_64B"}));
  add("l2Promotion", enumerator(map.l2_promotion, {"NONE", "L2_64B", "L2_128B", "L2_256B"}));
  add("oobFill", enumerator(map.oob_fill, {"NONE", "NAN_REQUEST_ZERO_FMA"}));
  if (match.bit_cleared) add("afterwards", fmt::format("bit {} cleared", kClearedBit));
  return call;
}

}  // namespace cudatap::types
