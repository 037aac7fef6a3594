#include "cmd/diff/configuration.h"

namespace cudatap::diff {
namespace {

// CU_LAUNCH_ATTRIBUTE_IGNORE and CU_LAUNCH_ATTRIBUTE_COOPERATIVE
constexpr uint32_t kIgnore = 0;
constexpr uint32_t kCooperative = 2;
// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, _PROGRAMMATIC_EVENT and
// _LAUNCH_COMPLETION_EVENT
constexpr std::array<uint32_t, 3> kOrdering = {6, 7, 12};

}  // namespace

bool is_cooperative(const run_file::Run& run, const run_file::Launch& launch) {
  for (const run::Attribute& attribute : run.details[launch.details].attributes) {
    if (attribute.id != kCooperative) continue;
    for (const auto& field : attribute.fields) {
      if (field.second != 0) return true;
    }
  }
  return launch.api == LaunchApi::cooperative;
}

bool is_compared(const run::Attribute& attribute) {
  return attribute.id != kIgnore && attribute.id != kCooperative;
}

bool orders_launches(const run::Attribute& attribute) {
  return std::ranges::count(kOrdering, attribute.id) != 0;
}

}  // namespace cudatap::diff
