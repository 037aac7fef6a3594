#include "cmd/launch/process_tree.h"

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/base/error.h"
#include "common/base/file.h"

namespace cudatap {
namespace {

constexpr int kMostRounds = 100;

std::vector<pid_t> children_of(const std::set<pid_t>& parents) {
  std::vector<pid_t> children;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", no_proc)) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    try {
      const std::string stat = pid > 0 ? read_file(entry.path() / "stat") : "";
      // The name in brackets may hold anything. The state and the parent follow it.
      const size_t name_end = stat.rfind(')');
      if (name_end == std::string::npos || name_end + 4 >= stat.size()) continue;
      if (parents.contains(static_cast<pid_t>(std::strtol(&stat[name_end + 4], nullptr, 10))))
        children.push_back(pid);
    } catch (const SystemError&) {
      // It has gone.
    }
  }
  return children;
}

}  // namespace

// All are stopped first: one that is killed hands its children to init, out of sight.
void kill_tree(pid_t root, const std::function<std::vector<pid_t>()>& strays) {
  std::set<pid_t> stopped;
  const auto stop = [&stopped](const std::vector<pid_t>& pids) {
    for (const pid_t pid : pids) {
      if (stopped.insert(pid).second) kill(pid, SIGSTOP);
    }
  };
  stop({root});
  size_t before = 0;
  for (int round = 0;
       round < kMostRounds && std::exchange(before, stopped.size()) != stopped.size(); ++round) {
    stop(strays());
    stop(children_of(stopped));
  }
  for (const pid_t pid : stopped) kill(pid, SIGKILL);
}

void kill_descendants(pid_t root) {
  for (const pid_t child : children_of({root}))
    kill_tree(child, [] { return std::vector<pid_t>(); });
}

}  // namespace cudatap
