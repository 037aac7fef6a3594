#include "cmd/launch/program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "cmd/launch/process_tree.h"

namespace cudatap {
namespace {

timespec as_timespec(std::chrono::milliseconds time) {
  return {time.count() / 1000, time.count() % 1000 * 1'000'000};
}

}  // namespace

std::string found_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  if (program.find('/') != std::string::npos || path == nullptr) return program;
  const std::string folders = std::string(path) + ':';
  for (size_t start = 0, end = 0; start < folders.size(); start = end + 1) {
    end = folders.find(':', start);
    std::string file = (end > start ? folders.substr(start, end - start) : ".") + '/' + program;
    if (access(file.c_str(), X_OK) == 0) return file;
  }
  return program;
}

Program::Program() {
  sigemptyset(&awaited_);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE}) {
    sigaddset(&awaited_, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited_, &inherited_mask_);
  // Where SIGCHLD is ignored, the kernel discards the exit status.
  struct sigaction standard {};
  standard.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &standard, &inherited_child_action_);
}

void Program::start(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  witness_.start();
  // A successful exec closes the pipe. A failed one sends its errno.
  std::array<int, 2> report{};
  if (pipe2(report.data(), O_CLOEXEC) != 0) throw SystemError("cannot start " + command.front());
  pid_ = fork();
  int cause = errno;
  if (pid_ == 0) {
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    execvp(arguments.front(), arguments.data());
    cause = errno;
    _exit(write(report[1], &cause, sizeof cause) == sizeof cause ? 127 : 126);
  }
  close(report[1]);
  const bool exec_failed = pid_ > 0 && read(report[0], &cause, sizeof cause) == sizeof cause;
  close(report[0]);
  if (pid_ < 0) throw SystemError("cannot start " + command.front(), cause);
  if (exec_failed) {
    waitpid(pid_, nullptr, 0);
    throw StartError("cannot run " + command.front(), cause);
  }
}

// A second Ctrl-C means "stop at once" to many programs, so a signal must not arrive twice.
bool Program::has_reached_program(const siginfo_t& signal) {
  const bool from_terminal =
      signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
  const bool to_group = witness_.also_got(signal.si_signo) || from_terminal;
  const bool from_program = signal.si_code != SI_KERNEL && signal.si_pid == pid_;
  return from_program || (to_group && getpgid(pid_) == getpgrp());
}

bool Program::is_interrupted_within(std::chrono::milliseconds timeout) {
  const timespec limit = as_timespec(timeout);
  const int number = sigtimedwait(&awaited_, nullptr, &limit);
  return number == SIGINT || number == SIGTERM || number == SIGQUIT || number == SIGHUP;
}

void Program::kill_with_descendants(const std::function<std::vector<pid_t>()>& strays) const {
  kill_tree(pid_, strays);
}

std::optional<Ending> Program::wait_for(std::chrono::milliseconds timeout) {
  const timespec limit = as_timespec(timeout);
  siginfo_t signal{};
  const int number = sigtimedwait(&awaited_, &signal, &limit);
  if (number < 0 && errno == EAGAIN) witness_.forget();
  // SIGPIPE comes of cudatap's own messages.
  if (number == SIGALRM && keeps_alarm_) {
    has_alarm_ = true;
  } else if (number > 0 && number != SIGCHLD && number != SIGPIPE && !has_reached_program(signal)) {
    kill(pid_, number);
  }
  int status = 0;
  const pid_t ended = waitpid(pid_, &status, WNOHANG);
  if (ended < 0) throw SystemError("cannot wait for the program");
  if (ended == 0) return std::nullopt;
  if (WIFSIGNALED(status)) return Ending{.signal = WTERMSIG(status)};
  return Ending{.exit_code = WEXITSTATUS(status)};
}

}  // namespace cudatap
