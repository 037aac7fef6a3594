// Runs each target on its seeds, with no fuzzer, so that the tests notice when either goes stale.
//
// usage: fuzz_on_seeds FOLDER
#include <cstdio>
#include <filesystem>

#include "common/base/file.h"
#include "targets/targets.h"

namespace cudatap::fuzz {
namespace {

// Seeds that a parser refuses lead a fuzzer nowhere.
bool takes_most_seeds(const std::filesystem::path& folder, bool (*target)(Bytes)) {
  int seeds = 0;
  int taken = 0;
  for (const auto& seed : std::filesystem::directory_iterator(folder)) {
    ++seeds;
    try {
      taken += target(as_bytes(read_file(seed.path()))) ? 1 : 0;
    } catch (const std::exception& finding) {
      std::printf("%s: %s\n", seed.path().c_str(), finding.what());
      return false;
    }
  }
  std::printf("%s takes %d of %d seeds\n", folder.filename().c_str(), taken, seeds);
  return 3 * taken > 2 * seeds;
}

}  // namespace
}  // namespace cudatap::fuzz

int main(int count, char** words) {
  using namespace cudatap::fuzz;
  if (count != 2) return 2;
  const std::filesystem::path seeds = words[1];
  bool passes = true;
#define CUDATAP_FUZZ_TARGET(name) passes &= takes_most_seeds(seeds / #name, fuzz_##name);
#include "targets/targets.def"
#undef CUDATAP_FUZZ_TARGET
  return passes ? 0 : 1;
}
