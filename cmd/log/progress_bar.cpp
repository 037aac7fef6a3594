#include "cmd/log/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cmd/log/log.h"

namespace cudatap::log {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenDrawings(100);
constexpr uint64_t kBarWidth = 24;
constexpr const char* kClearLine = "\r\033[K";

}  // namespace

ProgressBar::~ProgressBar() {
  if (is_drawn_) std::fputs(kClearLine, stderr);
}

void ProgressBar::show(uint64_t done, uint64_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < kTimeBetweenDrawings || total == 0) return;
  last_ = now;
  if (is_quiet() || isatty(STDERR_FILENO) == 0) return;
  const std::string filled(std::min(done, total) * kBarWidth / total, '#');
  std::fputs(fmt::format("{}cudatap: {} [{:{}}] {} of {} MiB", kClearLine, label_, filled,
                         kBarWidth, done >> 20, total >> 20)
                 .c_str(),
             stderr);
  is_drawn_ = true;
}

}  // namespace cudatap::log
