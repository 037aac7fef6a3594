#include "cmd/collect/survivors.h"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <thread>

#include "common/base/error.h"

namespace cudatap {
namespace {

namespace fs = std::filesystem;

// Other programs' processes come and go too, so a busy machine may never give a quiet scan.
constexpr int kMostScans = 100;

// /proc/PID/stat, with the fields numbered as in proc(5).
class Stat {
 public:
  explicit Stat(const std::string& proc) : text_(read_file(proc + "/stat")) {}

  bool is_zombie() const { return *field(3) == 'Z' || *field(3) == 'X'; }
  bool is_kernel_thread() const { return (number(9) & 0x200000) != 0; }
  // 0 in some sandboxes.
  uint64_t start_ticks() const { return number(22); }
  bool has_no_variables() const { return number(50) != 0 && number(50) == number(51); }

 private:
  // The second field is a name in brackets, which may hold anything.
  const char* field(int index) const {
    size_t at = text_.rfind(')');
    for (int passed = 2; passed < index && at != std::string::npos; ++passed) {
      at = text_.find(' ', at + 1);
    }
    return at != std::string::npos ? text_.c_str() + at + 1 : "";
  }
  uint64_t number(int index) const { return std::strtoull(field(index), nullptr, 10); }

  std::string text_;
};

struct Survivor {
  pid_t pid;
  std::string name;
};

enum class Part { takes_part, none, ended, in_exec };

// A process has the control block mapped, or, while it starts, the variable that leads there.
Part part_of(const std::string& proc, const RecordingFolder& folder) {
  const uint64_t run_start = folder.control().start_time / 1'000'000'000 * sysconf(_SC_CLK_TCK);
  const Stat stat(proc);
  if (stat.is_kernel_thread() || (stat.start_ticks() != 0 && stat.start_ticks() < run_start)) {
    return Part::none;
  }
  if (stat.is_zombie()) return Part::ended;
  const std::string& path = folder.path();
  const std::string variables = read_file(proc + "/environ");
  // The folder's random ending tells it from others, however the rest of its path is spelled.
  const std::string control = path.substr(path.find_last_of("./")) + kControlFile;
  if (variables.find(std::string(kRecordingVariable) + '=' + path + '\0') != std::string::npos ||
      read_file(proc + "/maps").find(control) != std::string::npos) {
    return Part::takes_part;
  }
  return variables.empty() && !stat.has_no_variables() ? Part::in_exec : Part::none;
}

// Returns whether it can have missed nobody. It can where a process is between two programs, or has
// ended since /proc was listed, perhaps after a fork.
bool scan(const RecordingFolder& folder, std::set<std::string>& ended,
          std::vector<Survivor>& found) {
  const std::string own_pid = std::to_string(getpid());
  bool sure = true;
  std::error_code no_proc;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc", no_proc)) {
    const std::string pid = entry.path().filename().string();
    if (pid.find_first_not_of("0123456789") != std::string::npos || pid == own_pid) continue;
    Part part = Part::none;
    try {
      part = part_of(entry.path().string(), folder);
      if (part == Part::takes_part) {
        std::string name = read_file(entry.path().string() + "/comm");
        std::erase_if(name, [](char c) { return c < ' ' || c > '~'; });
        found.push_back({std::stoi(pid), name.append(" (pid ").append(pid).append(")")});
      }
    } catch (const SystemError&) {
      // It is gone, or another user's.
      part = Part::ended;
    }
    if (part == Part::in_exec || (part == Part::ended && ended.insert(pid).second)) sure = false;
  }
  return sure;
}

std::vector<Survivor> find_survivors(const RecordingFolder& folder) {
  std::set<std::string> ended;
  std::vector<Survivor> found;
  for (int round = 0; round < kMostScans; ++round) {
    if (scan(folder, ended, found) || !found.empty()) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return found;
}

}  // namespace

std::vector<std::string> survivors(const RecordingFolder& folder) {
  std::vector<std::string> names;
  for (Survivor& each : find_survivors(folder)) names.push_back(std::move(each.name));
  return names;
}

std::vector<pid_t> surviving_pids(const RecordingFolder& folder) {
  std::vector<pid_t> pids;
  for (const Survivor& each : find_survivors(folder)) pids.push_back(each.pid);
  return pids;
}

}  // namespace cudatap
