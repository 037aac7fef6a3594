#include "cmd/sass/tool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap::sass {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kInputDescriptor = 3;
constexpr size_t kMostMessageBytes = 4096;
constexpr const char* kCannotPrepare = "cannot prepare to run a program";

// A copy above those that the child gets, so that handing over one never replaces another.
Descriptor raised(int fd) {
  Descriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, kInputDescriptor + 1));
  if (copy.fd() < 0) throw SystemError(kCannotPrepare);
  return copy;
}

struct Pipe {
  // Its ends close on exec from the start. Else a program that another thread starts just then
  // keeps the pipe open for as long as it runs.
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw SystemError(kCannotPrepare);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
    writing = raised(writing.fd());
  }

  Descriptor reading;
  Descriptor writing;
};

Descriptor file_with(Bytes content) {
  File file = File::in_memory("the input of a program");
  file.write_at(0, content);
  return raised(file.fd());
}

// Gives 0, or the error's code.
int spawn(const std::vector<std::string>& command, const std::array<int, 3>& from_stdout_on,
          pid_t& child) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  int target = STDOUT_FILENO;
  for (const int fd : from_stdout_on) posix_spawn_file_actions_adddup2(&actions, fd, target++);
  const int code = posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

// Reads both pipes to their ends, or until a limit is passed.
void drain(int output, int messages, Clock::time_point deadline, size_t most, ToolResult& result) {
  constexpr int kPollMilliseconds = 100;
  std::array<pollfd, 2> pipes{{{output, POLLIN, 0}, {messages, POLLIN, 0}}};
  std::string chunk(size_t{1} << 16, '\0');
  while ((pipes[0].fd >= 0 || pipes[1].fd >= 0) && Clock::now() < deadline &&
         result.output.size() <= most) {
    if (poll(pipes.data(), pipes.size(), kPollMilliseconds) <= 0) continue;
    for (pollfd& ready : pipes) {
      if (ready.revents == 0) continue;
      const ssize_t size = read(ready.fd, chunk.data(), chunk.size());
      if (size <= 0) {
        if (size == 0 || errno != EINTR) ready.fd = -1;
      } else if (ready.fd == output) {
        result.output.append(chunk, 0, size);
      } else {
        result.messages.append(chunk, 0,
                               std::min<size_t>(size, kMostMessageBytes - result.messages.size()));
      }
    }
  }
}

// Empty if the child had to be killed.
std::optional<int> wait_for(pid_t child, Clock::time_point deadline) {
  int status = 0;
  while (Clock::now() < deadline) {
    if (waitpid(child, &status, WNOHANG) == child) return status;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill(child, SIGKILL);
  waitpid(child, &status, 0);
  return std::nullopt;
}

}  // namespace

ToolResult run_tool(const std::vector<std::string>& command, Bytes input, ToolLimits limits) {
  const Descriptor file = file_with(input);
  Pipe output;
  Pipe messages;
  // Whoever started cudatap may ignore it, and then no child leaves a status.
  std::signal(SIGCHLD, SIG_DFL);
  pid_t child = 0;
  const int code = spawn(command, {output.writing.fd(), messages.writing.fd(), file.fd()}, child);
  if (code != 0) return {.failure = std::string("could not be started: ") + std::strerror(code)};
  output.writing = Descriptor();
  messages.writing = Descriptor();

  ToolResult result;
  const Clock::time_point deadline = Clock::now() + limits.time;
  drain(output.reading.fd(), messages.reading.fd(), deadline, limits.output, result);
  const bool too_long = result.output.size() > limits.output;
  const std::optional<int> status = wait_for(child, too_long ? Clock::now() : deadline);
  if (too_long) {
    result.failure = fmt::format("printed more than {} MiB", limits.output >> 20);
  } else if (!status) {
    result.failure = fmt::format("did not finish in {} s", limits.time.count());
  } else if (WIFSIGNALED(*status)) {
    result.failure =
        fmt::format("died of signal {} ({})", WTERMSIG(*status), strsignal(WTERMSIG(*status)));
  } else if (WEXITSTATUS(*status) != 0) {
    result.failure = fmt::format("exited with {}", WEXITSTATUS(*status));
  }
  return result;
}

}  // namespace cudatap::sass
