#include "cmd/collect/survivors.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "common/base/error.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

// From /proc/PID/stat, whose second field is a name in brackets that may hold anything.
uint64_t start_ticks(const std::string& stat) {
  constexpr int kFieldsAfterName = 20;
  size_t at = stat.rfind(')');
  for (int field = 0; field < kFieldsAfterName && at != std::string::npos; ++field) {
    at = stat.find(' ', at + 1);
  }
  return at != std::string::npos ? std::strtoull(stat.c_str() + at, nullptr, 10) : 0;
}

// A process has the control block mapped, or, while it starts, the variable that leads there. A
// zombie has neither.
bool takes_part(const std::string& proc, const RecordingFolder& folder) {
  // The folder's random ending tells it from others, however the rest of its path is spelled.
  const std::string& path = folder.path();
  const std::string ending = path.substr(path.find_last_of("./"));
  const std::string variable = std::string(kRecordingVariable) + '=' + path + '\0';
  return read_file(proc + "/environ").find(variable) != std::string::npos ||
         read_file(proc + "/maps").find(ending + kControlFile) != std::string::npos;
}

}  // namespace

std::vector<std::string> survivors(const RecordingFolder& folder) {
  const uint64_t run_start = folder.control().start_time / 1'000'000'000 * sysconf(_SC_CLK_TCK);
  const std::string own_pid = std::to_string(getpid());
  std::vector<std::string> found;
  std::error_code no_proc;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", no_proc)) {
    const std::string pid = entry.path().filename().string();
    if (pid.find_first_not_of("0123456789") != std::string::npos || pid == own_pid) continue;
    try {
      const std::string proc = entry.path().string();
      // Some sandboxes give no start time.
      const uint64_t start = start_ticks(read_file(proc + "/stat"));
      if ((start != 0 && start < run_start) || !takes_part(proc, folder)) continue;
      std::string name = read_file(proc + "/comm");
      std::erase_if(name, [](char c) { return c < ' ' || c > '~'; });
      found.push_back(name.append(" (pid ").append(pid).append(")"));
    } catch (const SystemError&) {
      // It has ended, or is another user's.
    }
  }
  return found;
}

}  // namespace cudatap
