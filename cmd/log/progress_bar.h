// A bar on stderr for work that takes a while. It shows only on a terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace cudatap::log {

// For one thread at a time.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label) : label_(std::move(label)) {}
  // Clears it.
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // In bytes. The total may grow.
  void show(uint64_t done, uint64_t total);

 private:
  std::string label_;
  // Short work shows nothing.
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  bool is_drawn_ = false;
};

}  // namespace cudatap::log
