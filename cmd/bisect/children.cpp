#include "cmd/bisect/children.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "cmd/launch/process_tree.h"
#include "cmd/launch/program.h"
#include "cmd/log/log.h"
#include "cmd/wording/quoting.h"
#include "common/base/file.h"
#include "common/base/trimmed.h"

namespace cudatap::bisect {
namespace {

std::string command_line_of(const Child& child) {
  std::string line = "cudatap";
  for (const std::string& word : child.words) line += ' ' + quoted_where_needed(word);
  return line;
}

std::string last_words_in(const std::string& log) {
  constexpr std::string_view kOwn = "cudatap: ";
  const Mapping file(log);
  const std::string_view text = as_text(file.bytes());
  const size_t start = text.rfind(kOwn);
  if (start == text.npos) return "see " + log;
  const std::string_view line = text.substr(start + kOwn.size());
  return fmt::format("{} (see {})", trimmed(line.substr(0, line.find('\n'))), log);
}

// Those that it has started never outlast it.
class Brood {
 public:
  Brood() {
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

  ~Brood() {
    end_running();
    sigprocmask(SIG_SETMASK, &inherited_, nullptr);
  }

  Brood(const Brood&) = delete;
  Brood& operator=(const Brood&) = delete;

  void start(const Child& child, const std::string& log) {
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    std::vector<char*> words{const_cast<char*>(program.c_str())};
    for (const std::string& word : child.words) words.push_back(const_cast<char*>(word.c_str()));
    words.push_back(nullptr);
    const File input("/dev/null", O_RDONLY);
    const File messages(log, O_WRONLY | O_CREAT | O_APPEND);
    const File output(child.output.empty() ? log : child.output, O_WRONLY | O_CREAT | O_APPEND);
    const pid_t pid = fork();
    if (pid < 0) throw SystemError("cannot start " + program);
    if (pid == 0) {
      dup2(input.fd(), STDIN_FILENO);
      dup2(output.fd(), STDOUT_FILENO);
      dup2(messages.fd(), STDERR_FILENO);
      sigprocmask(SIG_SETMASK, &inherited_, nullptr);
      execv(program.c_str(), words.data());
      _exit(126);
    }
    members_.push_back({pid});
  }

  // The first that still runs at the deadline, if any.
  std::optional<size_t> wait_until(std::chrono::steady_clock::time_point deadline) {
    while (reap() < members_.size() && std::chrono::steady_clock::now() < deadline) {
      constexpr timespec kPause{0, 100'000'000};
      const int signal = sigtimedwait(&awaited_, nullptr, &kPause);
      if (signal > 0 && signal != SIGCHLD) throw Interrupted{signal};
    }
    const size_t running = reap();
    return running < members_.size() ? std::optional(running) : std::nullopt;
  }

  int exit_code(size_t member) const { return members_[member].ending->as_exit_code(); }

 private:
  struct Member {
    pid_t pid;
    std::optional<Ending> ending;
  };

  // Returns the index of the first that still runs.
  size_t reap() {
    for (Member& member : members_) {
      int status = 0;
      if (member.ending || waitpid(member.pid, &status, WNOHANG) == 0) continue;
      member.ending = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)}
                                          : Ending{.exit_code = WEXITSTATUS(status)};
    }
    return std::ranges::find_if(members_, [](const Member& each) { return !each.ending; }) -
           members_.begin();
  }

  // With its program gone, a child removes its working files and ends by itself.
  void end_running() {
    constexpr int kPatience = 100;
    constexpr timespec kPause{0, 20'000'000};
    for (const Member& member : members_) {
      if (!member.ending) kill_descendants(member.pid);
    }
    for (int round = 0; round < kPatience && reap() < members_.size(); ++round) {
      nanosleep(&kPause, nullptr);
    }
    for (const Member& member : members_) {
      if (member.ending) continue;
      kill(member.pid, SIGKILL);
      waitpid(member.pid, nullptr, 0);
    }
  }

  sigset_t awaited_{};
  sigset_t inherited_{};
  std::vector<Member> members_;
};

// A hunt replaces files with such common names as good.json, so the folder must be its own.
File claim_folder(const std::string& folder) {
  const std::string mark = folder + "/.cudatap-bisect";
  std::error_code failure;
  if (std::filesystem::create_directories(folder, failure)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
  }
  if (failure) throw SystemError("cannot make the folder " + folder, failure.value());
  if (!version_of(mark) && !std::filesystem::is_empty(folder, failure)) {
    throw Error(folder + " has other files than a hunt's: name a new or an empty folder with -o");
  }
  File file(mark, O_WRONLY | O_CREAT);
  if (flock(file.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another hunt is using " + folder + ": name another folder with -o");
  }
  return file;
}

}  // namespace

Children::Children(std::string folder, std::chrono::nanoseconds limit, std::vector<Repeat>& repeats)
    : folder_(std::move(folder)), lock_(claim_folder(folder_)), limit_(limit), repeats_(repeats) {}

std::string Children::fresh_path(const std::string& name) const {
  std::string path = std::filesystem::path(folder_) / name;
  if (unlink(path.c_str()) != 0 && errno != ENOENT) throw SystemError("cannot replace " + path);
  return path;
}

void Children::note(const Child& child) {
  Repeat repeat{child.purpose, command_line_of(child)};
  if (std::ranges::count(repeats_, repeat.command, &Repeat::command) == 0) {
    repeats_.push_back(std::move(repeat));
  }
}

std::vector<ChildResult> Children::run_at_once(std::span<const Child> children) {
  using Clock = std::chrono::steady_clock;
  Brood brood;
  std::vector<std::string> logs;
  for (const Child& child : children) {
    log::info(child.purpose);
    note(child);
    if (!child.output.empty()) unlink(child.output.c_str());
    logs.push_back(fresh_path(fmt::format("{:02}-{}.log", ++started_, child.words.front())));
    brood.start(child, logs.back());
  }
  if (const auto hung =
          brood.wait_until(limit_.count() > 0 ? Clock::now() + limit_ : Clock::time_point::max())) {
    throw Error(fmt::format(
        "the step \"{}\" did not end within {:g} s (see {}); --timeout sets that",
        children[*hung].purpose, std::chrono::duration<double>(limit_).count(), logs[*hung]));
  }
  std::vector<ChildResult> results;
  results.reserve(children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    results.push_back({brood.exit_code(i), last_words_in(logs[i])});
  }
  return results;
}

std::vector<ChildResult> Children::run_together(std::span<const Child> children, int trouble) {
  std::vector<ChildResult> results = run_at_once(children);
  for (size_t i = 0; i < children.size() && children.size() > 1; ++i) {
    if (results[i].exit_code >= trouble) results[i] = run(children[i]);
  }
  return results;
}

}  // namespace cudatap::bisect
