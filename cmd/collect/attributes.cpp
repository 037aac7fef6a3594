#include "cmd/collect/attributes.h"

#include <algorithm>
#include <cmath>

#include "common/base/checked_reader.h"

namespace cudatap {
namespace {

enum class Kind { u8, i32, u32, u64, f32, address };

struct Field {
  const char* name;
  size_t offset;
  Kind kind;
};

struct Layout {
  uint32_t id;
  const char* name;
  std::vector<Field> fields;
};

// CUlaunchAttributeID and CUlaunchAttributeValue, which are part of the driver's ABI. They are
// spelled out so that a cudatap built with an older toolkit knows them all.
constexpr uint32_t kIgnore = 0;
const std::vector<Layout>& layouts() {
  static const std::vector<Field> kValue = {{"value", 0, Kind::i32}};
  static const std::vector<Field> kDimensions = {
      {"x", 0, Kind::u32}, {"y", 4, Kind::u32}, {"z", 8, Kind::u32}};
  static const std::vector<Layout> kLayouts = {
      {1,
       "access_policy_window",
       {{"base", 0, Kind::address},
        {"num_bytes", 8, Kind::u64},
        {"hit_ratio", 16, Kind::f32},
        {"hit_property", 20, Kind::i32},
        {"miss_property", 24, Kind::i32}}},
      {2, "cooperative", kValue},
      {3, "synchronization_policy", kValue},
      {4, "cluster_dimension", kDimensions},
      {5, "cluster_scheduling_policy_preference", kValue},
      {6, "programmatic_stream_serialization", kValue},
      {7,
       "programmatic_event",
       {{"flags", 8, Kind::i32}, {"trigger_at_block_start", 12, Kind::i32}}},
      {8, "priority", kValue},
      {9, "mem_sync_domain_map", {{"default", 0, Kind::u8}, {"remote", 1, Kind::u8}}},
      {10, "mem_sync_domain", kValue},
      {11, "preferred_cluster_dimension", kDimensions},
      {12, "launch_completion_event", {{"flags", 8, Kind::i32}}},
      {13, "device_updatable_kernel_node", kValue},
      {14, "preferred_shared_memory_carveout", kValue},
      {16, "nvlink_util_centric_scheduling", kValue},
  };
  return kLayouts;
}

double number_at(const CheckedReader& value, const Field& field) {
  switch (field.kind) {
    case Kind::u8:
      return value.at<uint8_t>(field.offset);
    case Kind::i32:
      return value.at<int32_t>(field.offset);
    case Kind::u32:
      return value.at<uint32_t>(field.offset);
    case Kind::f32:
      return value.at<float>(field.offset);
    default:
      return static_cast<double>(value.at<uint64_t>(field.offset));
  }
}

}  // namespace

std::optional<run::Attribute> decode_attribute(const segment::Attribute& raw) {
  if (raw.id == kIgnore) return std::nullopt;
  run::Attribute attribute{.id = raw.id};
  const auto layout = std::ranges::find(layouts(), raw.id, &Layout::id);
  if (layout == layouts().end()) return attribute;
  attribute.name = layout->name;
  const CheckedReader value(raw.value, "a launch attribute");
  for (const Field& field : layout->fields) {
    if (field.kind == Kind::address) {
      attribute.address = value.at<uint64_t>(field.offset);
    } else if (const double number = number_at(value, field); std::isfinite(number)) {
      attribute.fields[field.name] = number;
    }
  }
  return attribute;
}

}  // namespace cudatap
