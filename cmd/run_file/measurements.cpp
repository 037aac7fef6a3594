#include "cmd/run_file/measurements.h"

#include <fmt/core.h>
#include <fmt/format.h>

#include "cmd/run_file/tables.h"
#include "common/base/error.h"

namespace cudatap::run_file {
namespace {

// An operand has five bits for its bank, and sixteen for its offset.
constexpr uint32_t kBanksThatCanBeRead = 1 << 5;
constexpr uint64_t kBytesThatCanBeRead = 1 << 16;

bool was_ever_measured(const Run& run, const std::string& name) {
  return std::ranges::any_of(run.measurements->parts, [&](const auto& entry) {
    const Launch* launch = run.find_launch(entry.first);
    return launch != nullptr && run.kernels[launch->kernel].name == name;
  });
}

}  // namespace

void add_measured(Run& run, const run::MeasuredBanks& record, const std::vector<Bytes>& constants) {
  for (const run::MeasuredPart& part : record.parts) {
    const Bytes bytes = look_up(constants, part.constants, "constants");
    if (part.bank >= kBanksThatCanBeRead || part.offset + bytes.size() > kBytesThatCanBeRead) {
      throw Error(fmt::format("no kernel can read {} bytes at offset {} of bank {}", bytes.size(),
                              part.offset, part.bank));
    }
    made_if_absent(run.measurements)
        .parts[record.launch]
        .push_back({part.bank, part.offset, bytes});
  }
}

void add_unmeasured(Run& run, const run::Unmeasured& record) {
  made_if_absent(run.measurements).obstacles[record.name].insert(record.why);
}

std::span<const Measurements::Part> measured_parts(const Run& run, const Launch& launch) {
  if (!run.measurements) return {};
  const auto found = run.measurements->parts.find(launch.n);
  if (found == run.measurements->parts.end()) return {};
  return found->second;
}

std::string why_unmeasured(const Run& run, const Launch& launch) {
  if (launch.result.value_or(0) != 0) return "the driver rejected the launch";
  const std::string& name = run.kernels[launch.kernel].name;
  if (!run.measurements || !run.measurements->obstacles.contains(name)) {
    return "they never arrived, as when the program faults or ends before the GPU gets this far";
  }
  // A cause is told once for a kernel, so it is certain only if it held for all launches.
  return fmt::format("the kernel {}ran unpatched: {}",
                     was_ever_measured(run, name) ? "probably " : "",
                     fmt::join(run.measurements->obstacles.at(name), "; or "));
}

}  // namespace cudatap::run_file
