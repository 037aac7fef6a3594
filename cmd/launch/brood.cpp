#include "cmd/launch/brood.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "cmd/launch/process_tree.h"
#include "common/base/file.h"

namespace cudatap {

std::string own_program() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string how_child_ended(int exit_code) {
  constexpr int kSignalled = 128;
  const int signal = exit_code - kSignalled;
  if (signal <= 0 || signal >= NSIG) return "exited with " + std::to_string(exit_code);
  return "died of signal " + std::to_string(signal) + " (" + strsignal(signal) + ')';
}

Brood::Brood() {
  sigemptyset(&awaited_);
  sigaddset(&awaited_, SIGCHLD);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    // nohup, and a shell's background job, ignore some.
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited_, &inherited_);
  // Where SIGCHLD is ignored, the kernel discards the exit status.
  std::signal(SIGCHLD, SIG_DFL);
}

// With its program gone, a child cudatap removes its working files and ends by itself. One that is
// stuck in the driver does not even die of SIGKILL, so no wait is for good.
Brood::~Brood() {
  for (const Member& member : members_) {
    if (!member.has_ended) kill_descendants(member.pid);
  }
  wait_briefly();
  for (const Member& member : members_) {
    if (!member.has_ended) kill(member.pid, SIGKILL);
  }
  wait_briefly();
  sigprocmask(SIG_SETMASK, &inherited_, nullptr);
}

void Brood::start(const std::vector<std::string>& command, const std::string& output,
                  const std::string& messages) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const File input("/dev/null", O_RDONLY);
  const File message_file(messages, O_WRONLY | O_CREAT | O_APPEND);
  const File output_file(output, O_WRONLY | O_CREAT | O_APPEND);
  const pid_t pid = fork();
  if (pid < 0) throw SystemError("cannot start " + command.front());
  if (pid == 0) {
    dup2(input.fd(), STDIN_FILENO);
    dup2(output_file.fd(), STDOUT_FILENO);
    dup2(message_file.fd(), STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &inherited_, nullptr);
    execv(words.front(), words.data());
    _exit(126);
  }
  members_.push_back({pid});
}

std::optional<size_t> Brood::wait_for(std::chrono::nanoseconds limit) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  while (reap() < members_.size() && (limit.count() == 0 || Clock::now() - start < limit)) {
    constexpr timespec kPause{0, 100'000'000};
    const int signal = sigtimedwait(&awaited_, nullptr, &kPause);
    if (signal > 0 && signal != SIGCHLD) throw Interrupted{signal};
  }
  const size_t running = reap();
  return running < members_.size() ? std::optional(running) : std::nullopt;
}

size_t Brood::reap() {
  for (Member& member : members_) {
    int status = 0;
    if (member.has_ended || waitpid(member.pid, &status, WNOHANG) == 0) continue;
    member.has_ended = true;
    member.ending = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                        : Ending{.exit_code = WEXITSTATUS(status)};
  }
  return std::ranges::find(members_, false, &Member::has_ended) - members_.begin();
}

void Brood::wait_briefly() {
  constexpr int kRounds = 100;
  constexpr timespec kPause{0, 20'000'000};
  for (int round = 0; round < kRounds && reap() < members_.size(); ++round) {
    nanosleep(&kPause, nullptr);
  }
}

}  // namespace cudatap
