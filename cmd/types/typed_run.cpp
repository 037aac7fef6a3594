#include "cmd/types/typed_run.h"

#include <algorithm>

#include "cmd/types/signature.h"

namespace cudatap::types {

bool Variable::holds_address_at(uint32_t at) const {
  return type.encoding == Encoding::pointer || std::ranges::binary_search(address_offsets, at);
}

std::span<const run_file::Pointer> Variable::pointers_in(const run_file::Bank& bank) const {
  if (size < run_file::kAddressSize || type.encoding == Encoding::float64) return {};
  const auto first_from = [&](uint32_t at) {
    return std::partition_point(bank.pointers.begin(), bank.pointers.end(),
                                [at](const run_file::Pointer& pointer) { return pointer.at < at; });
  };
  return {first_from(offset), first_from(offset + size - run_file::kAddressSize + 1)};
}

TypedRun::TypedRun(const run_file::Run& run) : run_(run) {
  for (const run::Kernel& kernel : run.kernels) {
    kernel_names_.push_back(readable_name(kernel.name));
    std::vector<Variable>& arguments = arguments_.emplace_back();
    if (!kernel.params) continue;
    std::vector<Type> types = parameter_types(kernel_names_.back(), *kernel.params);
    for (size_t i = 0; i < types.size(); ++i) {
      const run::Parameter& parameter = (*kernel.params)[i];
      arguments.push_back({"", parameter.offset, parameter.size, std::move(types[i]), {}});
    }
  }
  for (const run::Module& module : run.modules) {
    std::vector<Variable>& constants = constants_.emplace_back();
    for (const run::ConstantSymbol& symbol : module.constants) {
      constants.push_back(
          {readable_name(symbol.name), symbol.offset, symbol.size, {}, symbol.address_offsets});
      std::ranges::sort(constants.back().address_offsets);
    }
  }
}

}  // namespace cudatap::types
