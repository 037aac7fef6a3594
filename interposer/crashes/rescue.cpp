#include "interposer/crashes/rescue.h"

#include <fcntl.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <thread>

#include "common/base/checked_reader.h"

namespace cudatap {
namespace {

using namespace std::chrono_literals;

// cudatap reads the whole recording first.
constexpr auto kPatienceForPlan = 120s;
constexpr auto kPatienceForCopy = 3s;

// A copy may wait for a lock that one of the program's calls holds until the dump is over. So it
// runs in a thread that can be left behind.
class Copier {
 public:
  Copier(File file, std::vector<std::shared_ptr<ContextProgress>> contexts, std::string plan)
      : file_(std::move(file)), contexts_(std::move(contexts)), plan_(std::move(plan)) {}

  void run() {
    try {
      CheckedReader plan(as_bytes(plan_), "the list of memory to save");
      plan.next<crashes::RescuePlan>();
      while (plan.remaining() != 0 && save(plan.next<crashes::Stretch>())) continue;
    } catch (const std::exception&) {
      // The disk is full. What is in the file stands.
    }
    const std::lock_guard lock(mutex_);
    is_over_ = true;
    changed_.notify_one();
  }

  // Nothing is saved once it has returned, since the GPU may then have run on.
  void wait() {
    std::unique_lock lock(mutex_);
    for (uint64_t seen = size_; !is_over_; seen = size_) {
      if (!changed_.wait_for(lock, kPatienceForCopy, [&] { return is_over_ || size_ != seen; }))
        is_over_ = true;
    }
  }

 private:
  // Returns false to end the rescue.
  bool save(const crashes::Stretch& stretch) {
    if (stretch.context == 0) return save_host(stretch);
    const auto context = std::ranges::find(
        contexts_, stretch.context, [](const auto& each) { return address_of(each->context()); });
    for (uint64_t done = 0; context != contexts_.end() && done < stretch.size;) {
      const Bytes piece = (*context)->start_copy(stretch.address + done, stretch.size - done);
      if (piece.empty()) break;
      CUresult state = CUDA_ERROR_NOT_READY;
      while ((state = (*context)->copy_state()) == CUDA_ERROR_NOT_READY && !is_over_) usleep(50);
      if (state != CUDA_SUCCESS || !append(stretch.address + done, piece)) return false;
      done += piece.size();
    }
    return true;
  }

  bool save_host(const crashes::Stretch& stretch) {
    try {
      // The kernel reads it, so memory that has gone is an error and no crash.
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return append(stretch.address, {reinterpret_cast<std::byte*>(stretch.address), stretch.size});
    } catch (const SystemError& failure) {
      if (failure.code() != EFAULT) throw;
      return true;
    }
  }

  // The head is written last, so that a failure leaves no stretch without its bytes.
  bool append(uint64_t address, Bytes bytes) {
    const std::lock_guard lock(mutex_);
    if (is_over_) return false;
    const crashes::Stretch head{address, bytes.size()};
    try {
      file_.write_at(size_ + sizeof head, bytes);
      file_.write_at(size_, bytes_of(head));
    } catch (const SystemError&) {
      file_.truncate(size_);
      throw;
    }
    size_ += sizeof head + bytes.size();
    changed_.notify_one();
    return true;
  }

  File file_;
  const std::vector<std::shared_ptr<ContextProgress>> contexts_;
  const std::string plan_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t size_ = 0;
  std::atomic<bool> is_over_ = false;
};

bool appears(const std::string& path, pid_t writer) {
  const auto deadline = std::chrono::steady_clock::now() + kPatienceForPlan;
  while (access(path.c_str(), F_OK) != 0) {
    if (kill(writer, 0) != 0 || std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

}  // namespace

void rescue_memory(const Recording& recording, uint32_t process,
                   std::vector<std::shared_ptr<ContextProgress>> contexts) {
  const auto path = [&](const char* suffix) {
    return crashes::file_of(recording.folder(), process, suffix);
  };
  Control& control = recording.control();
  ++control.rescues_asked;
  if (!appears(path(crashes::kWantedSuffix), control.cudatap_pid)) return;
  const auto copier =
      std::make_shared<Copier>(File(path(crashes::kMemorySuffix), O_WRONLY | O_CREAT),
                               std::move(contexts), read_file(path(crashes::kWantedSuffix)));
  std::thread([copier] { copier->run(); }).detach();
  copier->wait();
}

}  // namespace cudatap
