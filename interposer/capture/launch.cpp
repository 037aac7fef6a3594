#include "interposer/capture/launch.h"

#include <algorithm>

namespace cudatap {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(segment::Attribute));

// Applies --launch-skip and --launch-count to a launch that --kernel has selected.
bool in_window(Control& control) {
  if (control.launch_skip == 0 && control.launch_count == Control::kUnlimited) return true;
  const uint64_t index = control.matching_launches.fetch_add(1, std::memory_order_relaxed);
  return index >= control.launch_skip && index - control.launch_skip < control.launch_count;
}

uint64_t next_number(Control& control) {
  return control.launches.fetch_add(1, std::memory_order_relaxed);
}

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

RecordedLaunch::RecordedLaunch(Recorder& recorder, const LaunchRequest& request) {
  Control& control = recorder.control;
  const LaunchTarget& target = recorder.launch_targets.find(request.function, request.stream);
  const StreamUse use = recorder.contexts.use_of(target.stream);
  const bool captured = use == StreamUse::captured;
  uint64_t number = ForwardedLaunch::kFilteredOut;
  const SiteRef site = recorder.sites.note(target.thread);
  if (target.kernel.selected && (captured || (site.selected && in_window(control)))) {
    number = write(recorder, request, target, use);
  } else if (!captured) {
    next_number(control);
  }
  if (!captured) forwarded_.emplace(number);
}

uint64_t RecordedLaunch::write(Recorder& recorder, const LaunchRequest& request,
                               const LaunchTarget& target, StreamUse use) {
  const KernelRef& kernel = target.kernel;
  recorder.host_memory.before_launch();
  ReadableMemory readable;
  const Arguments arguments(request.arguments, kernel.parameters, readable);

  // A copy into a stream that is being captured would become a node of the program's graph.
  SnapshotRequest snapshot;
  if (kernel.bank.size != 0 && use != StreamUse::captured) {
    // Through an address that it is handed, any kernel can read the bank, and write to it.
    bank_ = {kernel.bank.address, kernel.bank.size};
    const bool handed_address = arguments.point_into(bank_);
    if (kernel.reads_bank || handed_address) {
      bank_access_.emplace(recorder.bank_accesses, bank_,
                           std::span(&bank_, handed_address ? 1 : 0));
      snapshot = use == StreamUse::runs ? recorder.ring.request(kernel.bank, target.stream)
                                        : SnapshotRequest{segment::SnapshotState::copy_failed};
    }
  }

  const std::optional<uint16_t> short_size = arguments.short_size();
  const Bytes supplied = short_size ? bytes_of(*short_size) : Bytes{};
  const Bytes slot =
      snapshot.state == segment::SnapshotState::requested ? bytes_of(snapshot.slot) : Bytes{};
  std::span<const CUlaunchAttribute> attributes = request.attributes;
  std::vector<CUlaunchAttribute> completed;
  if (kernel.cluster[0] != 0)
    attributes = completed = with_cluster_size(attributes, kernel.cluster);
  attributes = attributes.first(std::min<size_t>(attributes.size(), UINT8_MAX));
  const Bytes unreadable = std::as_bytes(std::span(arguments.unreadable()));

  uint64_t number = segment::Launch::kCaptured;
  call_ = recorder.calls.append_with<segment::Launch>(
      slot.size() + attributes.size_bytes() + unreadable.size() + supplied.size() +
          arguments.bank_size(),
      [&](segment::Launch& launch, std::byte* tail) {
        if (use != StreamUse::captured) number = next_number(recorder.control);
        launch = {.number = number,
                  .kernel = kernel.id,
                  .stream = target.stream.id,
                  .thread = target.thread,
                  .shared = request.shared,
                  .grid = request.grid,
                  .block = request.block,
                  .bank_size = static_cast<uint16_t>(arguments.bank_size()),
                  .unreadable = static_cast<uint16_t>(arguments.unreadable().size()),
                  .attributes = static_cast<uint8_t>(attributes.size()),
                  .api = request.api,
                  .snapshot = snapshot.state,
                  .extra = arguments.came_as_extra(),
                  .short_buffer = short_size.has_value()};
        tail = put(std::as_bytes(attributes), put(slot, tail));
        arguments.copy_to(put(supplied, put(unreadable, tail)));
      });
  if (recorder.hasher.is_on() && use == StreamUse::runs) {
    ByteBuffer bank(arguments.bank_size());
    arguments.copy_to(bank.data());
    hashed_.emplace(recorder.hasher, LaunchToHash{number, kernel, target.stream, bank});
  }
  return number;
}

void RecordedLaunch::returned(CUresult result) const {
  call_.returned(result, bank_access_ && bank_access_->raced() ? segment::kRaced : 0);
  if (hashed_) hashed_->returned(result);
}

}  // namespace cudatap
