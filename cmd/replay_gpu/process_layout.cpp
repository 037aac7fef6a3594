#include "cmd/replay_gpu/process_layout.h"

#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "common/base/file.h"

namespace cudatap::replay {
namespace {

constexpr const char* kAttemptVariable = "CUDATAP_REPLAY_ATTEMPT";
constexpr int kMostAttempts = 6;
constexpr unsigned long kQueryPersonality = 0xffffffff;
// Where Linux puts libraries and other mappings, unless the stack has no limit.
constexpr uint64_t kUsualMappings = uint64_t{0x7f} << 40;

// The tools that it runs must not inherit it.
int attempts_so_far() {
  static const int kAttempts = [] {
    const char* text = std::getenv(kAttemptVariable);
    const long number = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    unsetenv(kAttemptVariable);
    return static_cast<int>(std::clamp<long>(number, 0, kMostAttempts));
  }();
  return kAttempts;
}

// With no limit on the stack, the libraries lie far below. Without randomisation, the stack lies at
// the very top, where the recorded program had its own.
void choose_layout(int attempt) {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_max;
  setrlimit(RLIMIT_STACK, &stack);
  const int persona = personality(kQueryPersonality);
  personality(attempt == 1 ? persona | ADDR_NO_RANDOMIZE : persona & ~ADDR_NO_RANDOMIZE);
}

}  // namespace

void avoid_recorded_layout(std::span<const Range> wanted) {
  // The C library's data show where this process has its mappings.
  const int persona = personality(kQueryPersonality);
  if (attempts_so_far() == 0 && persona != -1 && (persona & ADDR_NO_RANDOMIZE) != 0 &&
      reinterpret_cast<uintptr_t>(stderr) > kUsualMappings && !wanted.empty() &&
      wanted.back().end() > kUsualMappings) {
    start_again_elsewhere();
  }
}

void start_again_elsewhere() {
  const int attempt = attempts_so_far() + 1;
  if (attempt > kMostAttempts) return;
  std::string line = read_file("/proc/self/cmdline");
  std::vector<char*> words;
  for (size_t at = 0; at < line.size(); at = std::min(line.find('\0', at), line.size()) + 1) {
    words.push_back(&line[at]);
  }
  words.push_back(nullptr);
  choose_layout(attempt);
  setenv(kAttemptVariable, std::to_string(attempt).c_str(), 1);
  std::error_code ignored;
  execv(std::filesystem::read_symlink("/proc/self/exe", ignored).c_str(), words.data());
  unsetenv(kAttemptVariable);
}

}  // namespace cudatap::replay
