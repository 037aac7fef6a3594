#include "cmd/commands/baseline_runner.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "common/base/error.h"

namespace cudatap {
namespace {

// Feeds a pipe with what earlier children were given, and then with more of standard input. It
// reads no further ahead than the pipe holds, so input that never ends does no harm.
class InputFeed {
 public:
  explicit InputFeed(const std::string& copy) : copy_(copy, O_RDWR | O_CREAT), kept_(copy_.size()) {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw SystemError("cannot pass on standard input");
  }
  ~InputFeed() {
    for (int& end : ends_) shut(end);
  }
  InputFeed(const InputFeed&) = delete;
  InputFeed& operator=(const InputFeed&) = delete;

  void attach_in_child() {
    dup2(ends_[0], STDIN_FILENO);
    for (int& end : ends_) shut(end);
  }
  void detach_in_parent() { shut(ends_[0]); }

  // What the next step waits for.
  pollfd awaited() const {
    if (ends_[1] < 0) return {.fd = -1};
    return given_ < kept_ ? pollfd{ends_[1], POLLOUT} : pollfd{STDIN_FILENO, POLLIN};
  }

  void step() {
    // A pipe that polls as writable takes this much without blocking.
    std::array<std::byte, PIPE_BUF> block{};
    if (given_ < kept_) {
      const ssize_t size =
          pread(copy_.fd(), block.data(), block.size(), static_cast<off_t>(given_));
      if (size <= 0) throw SystemError("cannot read " + copy_.path());
      if (write(ends_[1], block.data(), size) != size) shut(ends_[1]);
      given_ += size;
    } else if (const ssize_t size = read(STDIN_FILENO, block.data(), block.size()); size > 0) {
      copy_.write_at(kept_, Bytes(block).first(size));
      kept_ += size;
    } else if (size == 0 || errno != EAGAIN) {
      shut(ends_[1]);
    }
  }

  void stop() { shut(ends_[1]); }

 private:
  static void shut(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  File copy_;
  uint64_t kept_;
  uint64_t given_ = 0;
  std::array<int, 2> ends_{-1, -1};
};

bool asks_to_end(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  // nohup, and a shell's background job, ignore some.
  return action.sa_handler != SIG_IGN &&
         (signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM);
}

}  // namespace

BaselineRunner::BaselineRunner() {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE}) {
    sigaddset(&awaited, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited, &inherited_mask_);
  struct sigaction standard {};
  standard.sa_handler = SIG_DFL;
  sigaction(SIGCHLD, &standard, &inherited_child_action_);
  signals_ = signalfd(-1, &awaited, SFD_CLOEXEC | SFD_NONBLOCK);
  if (signals_ < 0) throw SystemError("cannot watch for signals");
  witness_.start();

  struct stat input {};
  fstat(STDIN_FILENO, &input);
  input_is_stream_ = S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode);
  if (S_ISREG(input.st_mode)) input_start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

BaselineRunner::~BaselineRunner() {
  close(signals_);
}

void BaselineRunner::take_signals(pid_t child) {
  for (signalfd_siginfo signal{}; read(signals_, &signal, sizeof signal) == sizeof signal;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD || number == SIGPIPE) continue;
    if (!interruption_ && asks_to_end(number)) interruption_ = number;
    // The child is in cudatap's process group, and must not get a signal twice.
    const bool from_terminal =
        signal.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT);
    if (child != 0 && !witness_.also_got(number) && !from_terminal) kill(child, number);
  }
}

std::optional<int> BaselineRunner::interruption() {
  take_signals(0);
  return interruption_;
}

int BaselineRunner::run(const std::function<int()>& work, const std::string& input_copy) {
  if (input_start_) lseek(STDIN_FILENO, *input_start_, SEEK_SET);
  std::optional<InputFeed> feed;
  if (input_is_stream_) feed.emplace(input_copy);
  witness_.forget();
  const pid_t child = fork();
  if (child < 0) throw SystemError("cannot start a run");
  if (child == 0) {
    if (feed) feed->attach_in_child();
    sigaction(SIGCHLD, &inherited_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &inherited_mask_, nullptr);
    // Destructors would remove what the parent still needs.
    _exit([&]() noexcept { return work(); }());
  }
  if (feed) feed->detach_in_parent();
  std::optional<Error> failure;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    std::array<pollfd, 2> awaited = {
        {{signals_, POLLIN}, feed ? feed->awaited() : pollfd{.fd = -1}}};
    poll(awaited.data(), awaited.size(), -1);
    if (awaited[0].revents != 0) take_signals(child);
    try {
      if (feed && awaited[1].revents != 0) feed->step();
    } catch (const Error& error) {
      failure = error;
      feed->stop();
    }
  }
  if (failure) throw Error(std::string("cannot keep standard input: ") + failure->what());
  if (WIFSIGNALED(status) && !interruption()) interruption_ = WTERMSIG(status);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace cudatap
