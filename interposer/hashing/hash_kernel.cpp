#include "interposer/hashing/hash_kernel.h"

#include <algorithm>

#include "interposer/cupti/subscription.h"

namespace cudatap {
namespace {

constexpr const char* kKernelPtx =
#include "kernel_ptx.inc"
    ;

// Freeing waits for the GPU, so a workspace's smaller rooms stay allocated. Hence the large steps.
constexpr uint64_t kLeastRoom = uint64_t{16} << 20;
constexpr uint64_t kMostRoom = uint64_t{256} << 20;
constexpr uint64_t kRoomGrowth = 4;

uint64_t room_for(const content::Range& range) {
  constexpr uint64_t kAlignment = 128;
  return (range.size + kAlignment - 1) / kAlignment * kAlignment;
}

// An empty range has one too, for its digest.
uint32_t blocks_for(const content::Range& range) {
  // Several times what a GPU runs at once. More would spend their time on adding up.
  constexpr uint64_t kMostBlocks = 4096;
  const uint64_t rounds = (range.size + content::kBytesOfRound - 1) / content::kBytesOfRound;
  return static_cast<uint32_t>(std::clamp<uint64_t>(rounds, 1, kMostBlocks));
}

}  // namespace

CUresult HashKernel::load() {
  const std::lock_guard lock(mutex_);
  if (!loaded_) {
    const RelaxedCaptureScope relaxed(driver_);
    CUmodule module = nullptr;
    loaded_ = driver_.load_module(&module, kKernelPtx);
    if (loaded_ == CUDA_SUCCESS) {
      loaded_ = driver_.module_function(&function_, module, content::kKernelName);
    }
  }
  return *loaded_;
}

bool HashKernel::reserve(Work& work) {
  const std::lock_guard lock(mutex_);
  for (work.workspace = 0; work.workspace < workspaces_.size(); ++work.workspace) {
    DigestRing::SlotRef& user = workspaces_[work.workspace].last_user;
    if (user && !ring_.is_before(*user, work.slot->stream)) continue;
    user = work.slot;
    return true;
  }
  return false;
}

void HashKernel::grow(Workspace& workspace, uint64_t wanted) {
  uint64_t room = kLeastRoom;
  while (room < wanted) room *= kRoomGrowth;
  const std::lock_guard lock(mutex_);
  if (room > allowance_) return;
  const RelaxedCaptureScope relaxed(driver_);
  CUdeviceptr copies = 0;
  if (driver_.allocate.ok(&copies, room)) {
    workspace.copies = copies;
    workspace.room = room;
    allowance_ -= room;
  } else {
    // What little is left is the program's.
    allowance_ = 0;
  }
}

void HashKernel::place_copies(Work& work, std::vector<size_t> ranges) {
  std::ranges::stable_sort(ranges, {}, [&work](size_t i) { return work.ranges[i].size; });
  uint64_t wanted = 0;
  for (const size_t i : ranges) {
    if (wanted + room_for(work.ranges[i]) <= kMostRoom) wanted += room_for(work.ranges[i]);
  }
  Workspace& workspace = workspaces_[work.workspace];
  if (wanted > workspace.room) grow(workspace, wanted);
  uint64_t used = 0;
  for (const size_t i : ranges) {
    content::Range& range = work.ranges[i];
    if (used + room_for(range) > workspace.room) break;
    range.copy = workspace.copies + used;
    used += room_for(range);
  }
}

void HashKernel::skip(const Work& work, bool is_after, size_t first_range) {
  content::Digest* digests = work.slot->digests + (is_after ? work.ranges.size() : 0);
  for (size_t i = first_range; i < work.ranges.size(); ++i) {
    __atomic_store_n(&digests[i].state, content::Digest::skipped, __ATOMIC_RELEASE);
  }
}

CUresult HashKernel::run(const Work& work, bool is_after) const {
  const size_t count = work.ranges.size();
  const ForwardedLaunch own(ForwardedLaunch::kOwn);
  for (size_t first = 0; first < count; first += content::kRangesOfJob) {
    content::Job job{work.table, work.workspace, is_after};
    uint32_t blocks = 0;
    for (size_t i = first; i < std::min<size_t>(count, first + content::kRangesOfJob); ++i) {
      content::Range& range = job.ranges[i - first] = work.ranges[i];
      range.digest =
          work.slot->digests_on_device + ((is_after ? count : 0) + i) * sizeof(content::Digest);
      range.end_block = blocks += blocks_for(range);
    }
    void* parameter = &job;
    const CUresult result = driver_.launch(function_, blocks, 1, 1, content::kThreadsOfBlock, 1, 1,
                                           0, work.stream, &parameter, nullptr);
    if (result != CUDA_SUCCESS) {
      skip(work, is_after, first);
      return result;
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace cudatap
