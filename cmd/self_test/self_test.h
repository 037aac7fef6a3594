// Makes sure that probes work on an architecture before a kernel of the program is patched for it.
//
// The patched code has only been run on sm_90. For another GPU, a child `cudatap probe` first
// probes kernels whose values are known.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace cudatap::self_test {

// Throws Error with the first thing that is wrong.
void run_test(unsigned sm);

enum class When : uint8_t { where_untried, always, never };

// Any thread may use it.
class SelfTest {
 public:
  explicit SelfTest(When when) : when_(when) {}

  // Throws Error if the test fails. It runs once for each architecture.
  void require(unsigned sm);

 private:
  When when_;
  std::mutex mutex_;
  // Empty where it has passed.
  std::map<unsigned, std::string> failures_;
};

}  // namespace cudatap::self_test
