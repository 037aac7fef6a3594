// The strings for which NVTX hands out handles: registered strings, and the names of domains.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

namespace cudatap {

// 0 is the default domain, or no string.
using NvtxHandle = uintptr_t;

// A handle is good for the life of the process, so nothing can be dropped. Python's nvtx package
// registers every message, and that may be a new one for every step, so there is a limit.
class NvtxStrings {
 public:
  // Equal texts get one handle.
  NvtxHandle keep(std::string_view text, bool past_the_limit) {
    if (const auto known = handles_.find(text); known != handles_.end()) return known->second;
    if (bytes_ > kMostBytes && !past_the_limit) return kNotKept;
    bytes_ += text.size() + kBytesPerEntry;
    const std::string_view kept = texts_.emplace_back(text);
    return handles_[kept] = texts_.size();
  }

  std::string_view text_of(NvtxHandle handle) const {
    if (handle == kNotKept) return "(too many registered strings)";
    return handle != 0 && handle <= texts_.size() ? texts_[handle - 1] : std::string_view();
  }

 private:
  static constexpr NvtxHandle kNotKept = UINT32_MAX;
  static constexpr size_t kMostBytes = size_t{8} << 20;
  static constexpr size_t kBytesPerEntry = 112;

  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, NvtxHandle> handles_;
  size_t bytes_ = 0;
};

}  // namespace cudatap
