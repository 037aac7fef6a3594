#include "interposer/state/modules.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/kernel_pattern.h"
#include "common/format/ring.h"
#include "interposer/driver/mapped_file.h"

namespace cudatap {
namespace {

struct PlacedVariable {
  Variable variable;
  CUdeviceptr address;
};

// Sorted by address. Empty if the driver fails.
std::optional<std::vector<PlacedVariable>> place(const Driver& driver, CUmodule module,
                                                 std::vector<Variable> variables) {
  std::vector<PlacedVariable> placed;
  for (Variable& variable : variables) {
    CUdeviceptr address = 0;
    size_t size = 0;
    const CUresult result = driver.module_global(&address, &size, module, variable.name.c_str());
    // PTX may declare a variable that the compiler then drops.
    if (result == CUDA_ERROR_NOT_FOUND) continue;
    if (result != CUDA_SUCCESS) return std::nullopt;
    variable.size = size;
    placed.push_back({std::move(variable), address});
  }
  std::ranges::stable_sort(placed, {}, &PlacedVariable::address);
  return placed;
}

std::optional<ConstantBank> bank_around(const std::vector<PlacedVariable>& constants) {
  if (constants.empty()) return ConstantBank{};
  // From a whole word, so that readers find pointers at multiples of 8.
  const CUdeviceptr start = constants.front().address / sizeof(uint64_t) * sizeof(uint64_t);
  CUdeviceptr end = start;
  for (const auto& [variable, address] : constants) end = std::max(end, address + variable.size);
  if (end - start > ring::kLargestBank) return std::nullopt;
  return ConstantBank{start, static_cast<uint32_t>(end - start)};
}

void add_symbols(const std::vector<PlacedVariable>& constants, const ConstantBank& bank,
                 Tail& tail) {
  for (const auto& [variable, address] : constants) {
    tail.add(segment::Symbol{static_cast<uint32_t>(address - bank.address),
                             static_cast<uint32_t>(variable.size),
                             static_cast<uint32_t>(variable.address_offsets.size())});
    for (const uint32_t offset : variable.address_offsets) tail.add(offset);
    tail.add_string(variable.name);
  }
}

}  // namespace

std::shared_ptr<const DeviceCode> Modules::read_code(LoadedImage& image, unsigned sm,
                                                     const std::string& kernel) {
  try {
    return image.code_for(sm, kernel);
  } catch (const SystemError&) {
    throw;
  } catch (const Error& damage) {
    // The driver took it, so the launches are still worth recording.
    calls_.remark(segment::Remark::Kind::note,
                  "cannot read the code of " + demangle(kernel) + ": " + damage.what());
    return nullptr;
  }
}

std::shared_ptr<Module> Modules::find(CUmodule handle, const ContextRef& context,
                                      LoadedImage* image, const std::string& kernel) {
  const std::pair key(handle, context.id);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  }

  auto module = std::make_shared<Module>();
  module->context = context.id;
  module->handle = handle;
  module->image = image;
  if (handle != nullptr && image != nullptr) module->code = read_code(*image, context.sm, kernel);

  segment::Module record{.context = context.id, .source = CodeSource::unknown};
  const MappedFile host =
      file_mapped_at(image != nullptr ? image->origin() : nullptr).value_or(MappedFile{});
  record.host = {host.offset, host.version};
  Tail tail;
  tail.add_string(host.path);
  if (module->code) {
    const ModuleCode& reader = *module->code->reader;
    record.cubin = module->code->cubin;
    record.sm = reader.sm();
    record.source = module->code->source;
    const auto constants = place(driver_, handle, reader.constants());
    if (constants) module->bank = bank_around(*constants);
    if (module->bank) {
      record.constants_address = module->bank->address;
      record.symbols = static_cast<uint32_t>(constants->size());
      add_symbols(*constants, *module->bank, tail);
    }
  }

  const std::lock_guard lock(mutex_);
  if (!modules_.contains(key)) {
    calls_.append(record, tail.bytes());
    module->id = count_++;
    modules_[key] = std::move(module);
  }
  return modules_[key];
}

void Modules::record_all_variables(Module& module) {
  if (module.variables_recorded) return;
  std::vector<Variable> variables = module.code->reader->globals();
  std::ranges::move(module.code->reader->constants(), std::back_inserter(variables));
  record_variables(module, std::move(variables));
  module.variables_recorded = true;
}

// The collector drops the repeats.
void Modules::record_variables(const Module& module, std::vector<Variable> variables) {
  if (const auto placed = place(driver_, module.handle, std::move(variables))) {
    for (const auto& [variable, address] : *placed) {
      const segment::Allocation record{.kind = AllocationKind::symbol,
                                       .address = address,
                                       .size = variable.size,
                                       .owner = address_of(module.image),
                                       .thread = threads_.current(),
                                       .context = module.context};
      calls_.append(record, Tail().add_string(variable.name).bytes());
      if (listener_) listener_(record);
    }
  }
}

}  // namespace cudatap
