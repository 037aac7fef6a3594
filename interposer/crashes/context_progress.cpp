#include "interposer/crashes/context_progress.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "common/base/error.h"
#include "common/format/results.h"

namespace cudatap {
namespace {

constexpr size_t kStagingSize = size_t{8} << 20;
// A stream's queue has room for about a thousand entries, and a mark is one too.
constexpr uint32_t kMarksInStep = 128;
// A dump begins within that time. The kernel may also be waiting for the program.
constexpr std::chrono::seconds kPatienceForLaunch(5);
constexpr std::chrono::microseconds kSpin(100);

Mapping mapped(File file, size_t size) {
  file.reserve(0, size);
  return {file, Mapping::Access::write, 0, size};
}

}  // namespace

ContextProgress::ContextProgress(const CrashDriver& driver, CUcontext context,
                                 const std::string& path, bool saves_memory)
    : driver_(driver),
      context_(context),
      saves_memory_(saves_memory),
      table_(mapped(File(path, O_RDWR | O_CREAT), sizeof(crashes::Progress))) {
  const ContextScope in_context(driver, context);
  const RelaxedCaptureScope relaxed(driver);
  table().pid = getpid();
  if (saves_memory) staging_ = mapped(File::in_memory("cudatap-rescue"), kStagingSize);
  if (!driver.create_stream.ok(&stream_, CU_STREAM_NON_BLOCKING) ||
      !driver.host_register.ok(table_.data(), table_.size(), CU_MEMHOSTREGISTER_DEVICEMAP)) {
    throw Error("the driver gave no stream, or would not pin memory");
  }
  table_on_device_ = address_of(table_.data());
  driver.host_device_pointer(&table_on_device_, table_.data(), 0);
  if (saves_memory && !driver.host_register.ok(staging_.data(), staging_.size(), 0)) staging_ = {};
}

CUdeviceptr ContextProgress::on_device(const void* place) const {
  return table_on_device_ + (address_of(place) - address_of(table_.data()));
}

ContextProgress::Mark::Mark(ContextProgress& progress, const StreamRef& stream)
    : progress_(progress),
      stream_(stream),
      lock_(progress.turns_[stream.id % crashes::kLanes].mutex) {
  const size_t lane = stream.id % crashes::kLanes;
  Turn& turn = progress.turns_[lane];
  if (!progress.saves_memory_ || ++turn.marks % kMarksInStep != 0) return;
  progress.await(lane, turn.earlier[0]);
  turn.earlier = {turn.earlier[1], progress.table().lanes[lane].queued};
}

void ContextProgress::Mark::queue(uint64_t end) {
  crashes::Lane& lane = progress_.table().lanes[stream_.id % crashes::kLanes];
  lane.stream = stream_.id;
  std::atomic_ref(lane.queued).store(end, std::memory_order_relaxed);
}

void ContextProgress::Mark::follow() const {
  crashes::Progress& table = progress_.table();
  const crashes::Lane& lane = table.lanes[stream_.id % crashes::kLanes];
  CUstreamBatchMemOpParams operation{};
  auto& write = operation.writeValue;
  write.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64;
  write.address = progress_.on_device(&lane.finished);
  write.value64 = lane.queued;
  const ContextScope in_context(progress_.driver_, progress_.context_);
  const CUresult result = progress_.driver_.stream_operations(stream_.handle, 1, &operation, 0);
  if (result != CUDA_SUCCESS && !ends_context(result)) table.refusal = result;
}

void ContextProgress::await(size_t lane, uint64_t end) {
  const std::atomic_ref finished(table().lanes[lane].finished);
  uint64_t seen = finished;
  if (seen >= end || turns_[lane].stuck == seen + 1) return;
  for (auto moved = std::chrono::steady_clock::now(); seen < end && table().refusal == 0;) {
    if (have_waits_ended_) return;
    const auto now = std::chrono::steady_clock::now();
    if (now - moved > kPatienceForLaunch) {
      turns_[lane].stuck = seen + 1;
      return;
    }
    if (now - moved > kSpin) usleep(50);
    if (std::exchange(seen, finished) != seen) moved = now;
  }
}

void ContextProgress::await_launches() {
  for (size_t lane = 0; lane < crashes::kLanes; ++lane)
    await(lane, std::atomic_ref(table().lanes[lane].queued));
}

void ContextProgress::freeze() {
  if (table().is_frozen != 0) return;
  for (crashes::Lane& lane : table().lanes) lane.frozen = std::atomic_ref(lane.finished).load();
  std::atomic_ref(table().is_frozen).store(1);
}

CUresult ContextProgress::fault() const {
  const RelaxedCaptureScope relaxed(driver_);
  const CUresult state = driver_.query_stream(stream_);
  return ends_context(state) ? state : CUDA_SUCCESS;
}

Bytes ContextProgress::start_copy(CUdeviceptr from, size_t size) const {
  const Bytes to = staging_.bytes().first(std::min(size, staging_.size()));
  const ContextScope in_context(driver_, context_);
  return driver_.copy_to_host_async.ok(staging_.data(), from, to.size(), stream_) ? to : Bytes();
}

}  // namespace cudatap
