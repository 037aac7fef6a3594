#include "cmd/launch/group_witness.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <utility>

namespace cudatap {
namespace {

// Batch systems signal a job's processes one after another.
constexpr int kPatienceMs = 20;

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
  // SIGQUIT stays blocked, or the witness would dump core.
  sigset_t blocked;
  sigset_t all;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGQUIT);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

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

bool GroupWitness::also_got(int signal) {
  if (pid_ < 0) return false;
  // The pipe reports an error once its reader is gone.
  pollfd reader_gone{.fd = pipe_};
  poll(&reader_gone, 1, kPatienceMs);
  // A fatal signal settles the exit status when it is sent, however late the witness gets to run.
  int status = 0;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, -1), &status, 0);
  dismiss();
  start();
  return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

void GroupWitness::replace_if_dead() {
  if (pid_ < 0 || waitpid(pid_, nullptr, WNOHANG) == 0) return;
  pid_ = -1;
  dismiss();
  start();
}

void GroupWitness::dismiss() {
  if (pipe_ >= 0) close(std::exchange(pipe_, -1));
  if (pid_ < 0) return;
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, -1), nullptr, 0);
}

}  // namespace cudatap
