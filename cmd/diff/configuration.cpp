#include "cmd/diff/configuration.h"

namespace cudatap::diff {
namespace {

// CU_LAUNCH_ATTRIBUTE_IGNORE and CU_LAUNCH_ATTRIBUTE_COOPERATIVE
constexpr uint32_t kIgnore = 0;
constexpr uint32_t kCooperative = 2;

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

}  // namespace cudatap::diff
