#include "cmd/inspect/inspector.h"

#include <algorithm>

#include "cmd/bank_layout/bank_layout.h"
#include "common/base/error.h"
#include "common/cubin/reach.h"

namespace cudatap::inspect {
namespace {

std::optional<Cubin> open_cubin(Bytes cubin, std::string& damage) {
  try {
    return cubin.empty() ? std::nullopt : std::optional(Cubin(cubin));
  } catch (const Error& failure) {
    damage = failure.what();
    return std::nullopt;
  }
}

// The device link brings in the device runtime's function for it, under one of these names.
bool can_launch_kernels(const Cubin& cubin, uint32_t kernel) {
  const auto is_launcher = [](const Section& section) {
    return section.name.starts_with(".text.__cudaCDP2LaunchDevice") ||
           section.name.starts_with(".text.cudaLaunchDevice");
  };
  return std::ranges::any_of(cubin.elf().sections(), is_launcher) &&
         std::ranges::any_of(reach_of(cubin, kernel).routines, [&](const Routine& routine) {
           return is_launcher(cubin.elf().section(routine.section));
         });
}

}  // namespace

Inspector::Inspector(Bytes cubin, const std::optional<debug_info::HostImage>& host,
                     debug_info::HostFiles& files)
    : cubin_(open_cubin(cubin, damage_)), declarer_(cubin_ ? cubin : Bytes{}, host, files) {}

void Inspector::describe(run::Module& module) {
  if (!damage_.empty()) module.remarks.push_back(damage_);
  for (run::ConstantSymbol& constant : module.constants) {
    if (const auto symbol = cubin_ ? cubin_->find_variable(constant.name) : std::nullopt) {
      constant.bank_offset = static_cast<uint32_t>(cubin_->elf().symbol(*symbol).value);
    }
  }
  declarer_.declare(module);
}

void Inspector::describe(run::Kernel& kernel) {
  try {
    if (const auto symbol = cubin_ ? cubin_->find_kernel(kernel.name) : std::nullopt) {
      kernel.banks = read_bank_layout(*cubin_, *symbol);
      kernel.launches_kernels = can_launch_kernels(*cubin_, *symbol);
    }
  } catch (const Error& failure) {
    kernel.remarks.emplace_back(failure.what());
  }
  if (kernel.launches_kernels) {
    kernel.remarks.emplace_back("the kernels that it may launch from the device are not recorded");
  }
  declarer_.declare(kernel);
}

}  // namespace cudatap::inspect
