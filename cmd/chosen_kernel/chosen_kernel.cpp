#include "cmd/chosen_kernel/chosen_kernel.h"

#include <fmt/core.h>

#include <algorithm>

#include "cmd/chosen_kernel/binary_choice.h"
#include "cmd/chosen_kernel/run_choice.h"
#include "cmd/declarations/mangled.h"
#include "cmd/declarations/signatures.h"
#include "cmd/inspect/inspector.h"
#include "cmd/log/log.h"
#include "cmd/run_file/assembler.h"
#include "cmd/run_file/beside.h"
#include "cmd/run_reader/reader.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/module_code.h"

namespace cudatap {
namespace {

// The variables lie in `initial` as they do in bank 3.
run::Module module_of(const ModuleCode& code, ByteBuffer& initial) {
  run::Module module{.source = CodeSource::cubin, .sm = code.sm()};
  for (Variable& variable : code.constants()) {
    const uint32_t offset = variable.bank_offset.value_or(0);
    initial.resize(std::max<size_t>(initial.size(), offset + variable.size));
    const Bytes bytes = code.initial_bytes(variable.name);
    std::copy_n(bytes.begin(), std::min<size_t>(bytes.size(), variable.size),
                initial.begin() + offset);
    module.constants.push_back({.name = std::move(variable.name),
                                .offset = offset,
                                .size = static_cast<uint32_t>(variable.size),
                                .address_offsets = std::move(variable.address_offsets)});
  }
  return module;
}

run::Kernel kernel_of(const ModuleCode& code, const std::string& name) {
  run::Kernel kernel{.name = name, .constants = ConstantUse::none};
  if (const auto slots = code.parameters(name)) {
    kernel.params.emplace();
    for (const ParameterSlot& slot : *slots) kernel.params->push_back({slot.offset, slot.size});
  }
  if (const std::optional<KernelCode> found = code.kernel(name)) {
    kernel.code = found->hash.hex();
    if (!code.constants().empty()) {
      kernel.constants = found->may_read_constants ? ConstantUse::read : ConstantUse::unread;
    }
  }
  return kernel;
}

// A file of signatures may well declare other kernels, so one that is used is enough.
void warn_if_idle(const declarations::Signatures& signatures, const types::TypedRun& typed,
                  run::Id kernel) {
  const auto has_signature = [](const types::Variable& variable) {
    return variable.type_source == run::Source::signature ||
           variable.name_source == run::Source::signature;
  };
  const std::vector<std::string> unused = signatures.unused();
  if (unused.empty() || std::ranges::any_of(typed.arguments(kernel), has_signature) ||
      std::ranges::any_of(typed.constants(typed.run().kernels[kernel].module), has_signature)) {
    return;
  }
  log::warning(printable(
      fmt::format("--signature declares {}, which is neither {} nor one of its constants",
                  unused.front(), declarations::function_name(typed.kernel_name(kernel)))));
}

}  // namespace

struct ChosenKernel::State {
  void describe(Bytes bytes, const std::string& name,
                const std::optional<debug_info::HostImage>& host, debug_info::HostFiles& files);
  void take_from(Binary& binary, const KernelChoice& choice);
  void take_from_run(const KernelChoice& choice);
  void read_kept_cubin();

  run_file::Run run;
  KernelInRun chosen;
  std::unique_ptr<types::TypedRun> typed;
  ByteBuffer initial_bytes;
  std::optional<run_file::Bank> initial_constants;
  std::string cubin_place;
  ByteBuffer cubin;
};

void ChosenKernel::State::describe(Bytes bytes, const std::string& name,
                                   const std::optional<debug_info::HostImage>& host,
                                   debug_info::HostFiles& files) {
  const std::unique_ptr<ModuleCode> code = read_cubin(bytes);
  run::Module module = module_of(*code, initial_bytes);
  run::Kernel kernel = kernel_of(*code, name);
  inspect::Inspector inspector(bytes, host, files);
  inspector.describe(module);
  inspector.describe(kernel);
  run_file::Assembler assembler;
  assembler.add(run::Process());
  assembler.add(run::Context());
  assembler.add(std::move(module));
  assembler.add(std::move(kernel));
  run = std::move(assembler).finish({}, {});
  initial_constants = {.bytes = initial_bytes};
}

void ChosenKernel::State::take_from(Binary& binary, const KernelChoice& choice) {
  const KernelInBinary found = choose_in_binary(binary, choice);
  cubin_place = binary.place_of(found.cubin);
  try {
    cubin = unpack(binary.cubins()[found.cubin].entry);
    debug_info::HostFiles files;
    describe(cubin, found.name, binary.host_image(found.cubin), files);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", cubin_place, printable(error.what())));
  }
  run.path = binary.name();
}

void ChosenKernel::State::take_from_run(const KernelChoice& choice) {
  run = run_file::read_run(choice.file);
  chosen = choose_in_run(run, choice);
  const run::Module& module = run.modules[run.kernels[chosen.kernel].module];
  if (!Hash::from_hex(module.cubin)) return;
  try {
    cubin_place =
        printable(fmt::format("{}/{}.cubin", run_file::folder_beside_run(run.file), module.cubin));
  } catch (const Error&) {
    // It matters only to those who ask for the cubin, and they are told.
  }
}

void ChosenKernel::State::read_kept_cubin() {
  cubin = run_file::read_kept_cubin(run, run.file, run.modules[run.kernels[chosen.kernel].module]);
}

ChosenKernel::ChosenKernel(const KernelChoice& choice) : state_(std::make_unique<State>()) {
  declarations::Signatures signatures(choice.signatures);
  if (std::optional<Binary> binary = Binary::open(choice.file)) {
    state_->take_from(*binary, choice);
  } else {
    state_->take_from_run(choice);
  }
  state_->typed = std::make_unique<types::TypedRun>(state_->run, &signatures);
  warn_if_idle(signatures, typed(), kernel());
}

ChosenKernel::ChosenKernel(Bytes cubin, const std::string& name,
                           const std::optional<debug_info::HostImage>& host,
                           debug_info::HostFiles& files, declarations::Signatures& signatures)
    : state_(std::make_unique<State>()) {
  state_->describe(cubin, name, host, files);
  state_->typed = std::make_unique<types::TypedRun>(state_->run, &signatures);
}

ChosenKernel::~ChosenKernel() = default;

const types::TypedRun& ChosenKernel::typed() const {
  return *state_->typed;
}

run::Id ChosenKernel::kernel() const {
  return state_->chosen.kernel;
}

const run_file::Launch* ChosenKernel::launch() const {
  return state_->chosen.launch;
}

const run_file::Bank* ChosenKernel::initial_constants() const {
  return state_->initial_constants ? &*state_->initial_constants : nullptr;
}

Bytes ChosenKernel::cubin() const {
  if (state_->cubin.empty()) state_->read_kept_cubin();
  return state_->cubin;
}

const std::string& ChosenKernel::cubin_place() const {
  return state_->cubin_place;
}

}  // namespace cudatap
