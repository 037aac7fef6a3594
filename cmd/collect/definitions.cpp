#include "cmd/collect/definitions.h"

#include <algorithm>

#include "cmd/collect/segment_checks.h"
#include "cmd/declarations/mangled.h"
#include "cmd/inspect/inspector.h"

namespace cudatap {
namespace {

// A program that compiles its kernels as it goes may load modules without end.
constexpr size_t kModulesKeptOpen = 16;

std::string hex_unless_zero(const Hash& hash) {
  return hash != Hash{} ? hash.hex() : "";
}

Mapping map_cubin(const std::string& folder, run::Module& module) {
  try {
    return module.cubin.empty() ? Mapping() : Mapping(folder + '/' + module.cubin + kCubinSuffix);
  } catch (const SystemError&) {
    module.remarks.emplace_back("its cubin was missing from the recording's folder");
    return {};
  }
}

}  // namespace

struct Definitions::Code {
  Code(uint32_t local, Mapping file, const std::optional<debug_info::HostImage>& host,
       debug_info::HostFiles& host_files)
      : module(local), cubin(std::move(file)), inspector(cubin.bytes(), host, host_files) {}

  uint32_t module;
  Mapping cubin;
  inspect::Inspector inspector;
};

Definitions::Definitions(RunInProgress& run, std::string folder)
    : run_(run), folder_(std::move(folder)) {}
Definitions::~Definitions() = default;
Definitions::Definitions(Definitions&&) noexcept = default;

void Definitions::add_module(const segment::Module& raw, run::Id context, CheckedReader& tail) {
  run::Module module{.context = context,
                     .source = checked(raw.source),
                     .cubin = hex_unless_zero(raw.cubin),
                     .sm = unless_zero(raw.sm)};
  module.constants_address = unless_zero(raw.constants_address);
  const std::string_view host_path = tail.next_string();
  for (uint32_t i = 0; i < raw.symbols; ++i) {
    const auto place = tail.next<segment::Symbol>();
    run::ConstantSymbol symbol{.offset = place.offset, .size = place.size};
    for (uint32_t j = 0; j < place.address_offsets; ++j) {
      symbol.address_offsets.push_back(tail.next<uint32_t>());
    }
    symbol.name = tail.next_string();
    module.constants.push_back(std::move(symbol));
  }
  modules_.push_back({std::move(module), std::string(host_path), raw.host});
}

void Definitions::add_kernel(const segment::Kernel& raw, CheckedReader& tail) {
  run::Kernel kernel{
      .module = raw.module, .code = hex_unless_zero(raw.code), .constants = checked(raw.constants)};
  if (raw.parameters != segment::kNone) {
    kernel.params.emplace();
    for (uint32_t i = 0; i < raw.parameters; ++i) {
      const auto [offset, size] = tail.next<segment::Parameter>();
      kernel.params->push_back({offset, size});
    }
  }
  kernel.name = kernel_names_.emplace_back(tail.next_string());
  kernels_.push_back({std::move(kernel)});
}

Definitions::Code& Definitions::code_of(uint32_t local_module) {
  auto code = std::ranges::find_if(
      open_, [&](const std::unique_ptr<Code>& each) { return each->module == local_module; });
  if (code == open_.end()) {
    Module& module = modules_[local_module];
    std::optional<debug_info::HostImage> host;
    if (version_of(module.host_path) == module.host.version) {
      host = {module.host_path, module.host.offset};
    } else if (!module.host_path.empty()) {
      module.record.remarks.push_back("no types were taken from " + module.host_path +
                                      ", which changed after the program had loaded it");
    }
    open_.resize(std::min(open_.size(), kModulesKeptOpen - 1));
    open_.push_back(std::make_unique<Code>(local_module, map_cubin(folder_, module.record), host,
                                           run_.host_files));
    code = open_.end() - 1;
  }
  std::rotate(open_.begin(), code, code + 1);
  return *open_.front();
}

void Definitions::write(uint32_t local_module) {
  run::Module& module = modules_[local_module].record;
  module.id = run_.modules++;
  code_of(local_module).inspector.describe(module);
  for (const run::ConstantSymbol& symbol : module.constants) {
    run_.data_types.add(symbol.declaration.type);
  }
  run_.notes.insert(module.remarks.begin(), module.remarks.end());
  if (run_.writer.write(module, run_.data_types) && !module.cubin.empty()) {
    run_.cubins.insert(module.cubin);
  }
}

// What holds for a whole file is told once, and not for each of its kernels.
void Definitions::note_remarks(const run::Kernel& kernel) {
  for (const std::string& remark : kernel.remarks) {
    if (run_.notes.contains(remark) || !run_.kernel_remarks.insert(remark).second) continue;
    const std::string name = declarations::readable_name(kernel.name);
    run_.notes.insert(std::string(declarations::function_name(name)) + ": " + remark);
  }
}

run::Id Definitions::kernel_id(uint32_t local) {
  auto& [kernel, written] = defined(kernels_, local);
  if (written) return kernel.id;
  const uint32_t local_module = kernel.module;
  if (!std::exchange(defined(modules_, local_module).written, true)) write(local_module);
  written = true;
  kernel.id = run_.kernels++;
  kernel.module = modules_[local_module].record.id;
  code_of(local_module).inspector.describe(kernel);
  for (const run::Declaration& parameter : kernel.declarations) run_.data_types.add(parameter.type);
  note_remarks(kernel);
  run_.writer.write(kernel, run_.data_types);
  kernel = {.id = kernel.id};
  return kernel.id;
}

}  // namespace cudatap
