#include "cmd/launch/group_witness.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap {
namespace {

// Batch systems signal a job's processes one after another.
constexpr int kPatienceMs = 20;

// 0 where the system does not tell.
uint64_t pending_signals(pid_t pid) {
  constexpr std::string_view kField = "\nShdPnd:";
  try {
    const std::string status = read_file("/proc/" + std::to_string(pid) + "/status");
    const size_t at = status.find(kField);
    return at != std::string::npos ? std::strtoull(&status[at + kField.size()], nullptr, 16) : 0;
  } catch (const SystemError&) {
    return 0;
  }
}

}  // namespace

void GroupWitness::start() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  }
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const std::array<char*, 2> arguments = {const_cast<char*>("cat"), nullptr};
  const std::array<char*, 1> no_variables = {nullptr};
  if (posix_spawn(&pid_, "/bin/cat", &files, &attributes, arguments.data(), no_variables.data()) !=
      0) {
    pid_ = -1;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[0]);
  pipe_ = ends[1];
}

// A pending signal cannot be taken off another process, so a new witness follows.
void GroupWitness::take_pending() {
  if (pid_ < 0 || pending_signals(pid_) == 0) return;
  GroupWitness retired;
  std::swap(retired.pid_, pid_);
  std::swap(retired.pipe_, pipe_);
  start();
  unclaimed_ |= pending_signals(retired.pid_);
}

bool GroupWitness::also_got(int signal) {
  const uint64_t bit = uint64_t{1} << (signal - 1);
  for (int waited = 0; waited < kPatienceMs; ++waited) {
    take_pending();
    if ((unclaimed_ & bit) != 0) {
      unclaimed_ &= ~bit;
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

void GroupWitness::forget() {
  take_pending();
  unclaimed_ = 0;
}

void GroupWitness::dismiss() {
  if (pipe_ >= 0) close(std::exchange(pipe_, -1));
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, -1), nullptr, 0);
}

}  // namespace cudatap
