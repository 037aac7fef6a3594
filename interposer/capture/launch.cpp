#include "interposer/capture/launch.h"

#include "interposer/capture/launch_record.h"

namespace cudatap {
namespace {

// Applies --launch-skip and --launch-count to a launch that --kernel has selected.
bool in_window(Control& control) {
  if (control.launch_skip == 0 && control.launch_count == Control::kUnlimited) return true;
  const uint64_t index = control.matching_launches.fetch_add(1, std::memory_order_relaxed);
  return index >= control.launch_skip && index - control.launch_skip < control.launch_count;
}

uint64_t next_number(Control& control) {
  return control.launches.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

const char* flaw_of(const LaunchRequest& request, const Arguments& arguments) {
  const ArgumentSource& source = request.arguments;
  if (request.lost_attributes) return "its attributes cannot be read";
  if (source.kernel_params != nullptr && source.extra != nullptr) {
    return "it was given its arguments in two ways";
  }
  if (!arguments.unreadable().empty() || arguments.short_size()) {
    return "it was not given all of its arguments";
  }
  return arguments.is_too_long() ? "it was given more bytes than its parameters have" : nullptr;
}

RecordedLaunch::RecordedLaunch(Recorder& recorder, const LaunchRequest& request) {
  Control& control = recorder.control;
  const LaunchTarget& target = recorder.launch_targets.find(request.function, request.stream);
  const StreamUse use = recorder.contexts.use_of(target.stream);
  if (use == StreamUse::captured) return;
  if (recorder.steps_graphs && use == StreamUse::runs) {
    recorder.hasher.prepare(target.stream);
    turn_.emplace(recorder.stream_turns, target.stream);
  }
  if (recorder.crash_watch && use == StreamUse::runs)
    recorder.crash_watch->follow(target.stream, mark_);
  const SiteRef site = recorder.sites.note(target.thread);
  const bool is_selected = target.kernel.selected && site.selected && in_window(control);
  const uint64_t number =
      is_selected ? number_ = write(recorder, request, target, use) : next_number(control);
  if (mark_) mark_->queue(number + 1);
  forwarded_.emplace(number_);
}

uint64_t RecordedLaunch::write(Recorder& recorder, const LaunchRequest& request,
                               const LaunchTarget& target, StreamUse use) {
  const KernelRef& kernel = target.kernel;
  recorder.host_memory.before_launch();
  ReadableMemory readable;
  const Arguments arguments(request.arguments, kernel.parameters, readable);

  SnapshotRequest snapshot;
  if (kernel.bank.size != 0) {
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

  const LaunchRecord record(request, target, arguments, snapshot);
  uint64_t number = 0;
  call_ = recorder.calls.append_with<segment::Launch>(
      record.tail_size(), [&](segment::Launch& launch, std::byte* tail) {
        number = next_number(recorder.control);
        record.fill(number, launch, tail);
      });
  if (turn_ && recorder.hasher.is_on()) {
    const ByteBuffer bank = arguments.bank();
    hashed_.emplace(recorder.hasher, LaunchToHash{number, kernel, target.stream, bank});
  }
  return number;
}

void RecordedLaunch::returned(CUresult result) const {
  call_.returned(result, bank_access_ && bank_access_->raced() ? segment::kRaced : 0);
  if (mark_) mark_->follow();
  if (hashed_) hashed_->returned(result);
}

}  // namespace cudatap
