#include "interposer/capture/launch_record.h"

#include <algorithm>

namespace cudatap {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(segment::Attribute));

// A cluster size that was set on the function is recorded as the attribute that it stands for.
[[gnu::noinline]] std::vector<CUlaunchAttribute> with_cluster_size(
    std::span<const CUlaunchAttribute> given, const std::array<uint16_t, 3>& size) {
  std::vector<CUlaunchAttribute> all(given.begin(), given.end());
  if (std::ranges::count(all, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &CUlaunchAttribute::id) == 0) {
    all.emplace_back().id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    all.back().value.clusterDim = {size[0], size[1], size[2]};
  }
  return all;
}

std::byte* put(Bytes bytes, std::byte* place) {
  return std::ranges::copy(bytes, place).out;
}

}  // namespace

LaunchRecord::LaunchRecord(const LaunchRequest& request, const LaunchTarget& target,
                           const Arguments& arguments, const SnapshotRequest& snapshot)
    : request_(request),
      target_(target),
      arguments_(arguments),
      snapshot_(snapshot),
      short_size_(arguments.short_size()),
      attributes_(request.attributes) {
  if (target.kernel.cluster[0] != 0) {
    attributes_ = completed_ = with_cluster_size(attributes_, target.kernel.cluster);
  }
  attributes_ = attributes_.first(std::min<size_t>(attributes_.size(), UINT8_MAX));
}

Bytes LaunchRecord::slot() const {
  return snapshot_.state == segment::SnapshotState::requested ? bytes_of(snapshot_.slot) : Bytes{};
}

size_t LaunchRecord::tail_size() const {
  return slot().size() + attributes_.size_bytes() + unreadable().size() + supplied().size() +
         arguments_.bank_size();
}

void LaunchRecord::fill(uint64_t number, segment::Launch& launch, std::byte* tail) const {
  launch = {.number = number,
            .kernel = target_.kernel.id,
            .stream = target_.stream.id,
            .thread = target_.thread,
            .shared = request_.shared,
            .grid = request_.grid,
            .block = request_.block,
            .bank_size = static_cast<uint16_t>(arguments_.bank_size()),
            .unreadable = static_cast<uint16_t>(arguments_.unreadable().size()),
            .attributes = static_cast<uint8_t>(attributes_.size()),
            .api = request_.api,
            .snapshot = snapshot_.state,
            .extra = arguments_.came_as_extra(),
            .short_buffer = short_size_.has_value()};
  tail = put(std::as_bytes(attributes_), put(slot(), tail));
  arguments_.copy_to(put(supplied(), put(unreadable(), tail)));
}

}  // namespace cudatap
