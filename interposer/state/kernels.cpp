#include "interposer/state/kernels.h"

#include "common/base/error.h"
#include "common/format/limits.h"

namespace cudatap {
namespace {

constexpr const char* kInvalidHandleName = "(invalid handle)";
// Where the driver cannot tell whether it is one.
constexpr const char* kUnknownHandleName = "(unknown handle)";

// No call gives the number of parameters: without those `of_code`, ask until the driver objects.
// A driver before CUDA 12.4 cannot be asked at all.
std::optional<ParameterLayout> query_parameters(const Driver& driver, CUfunction handle,
                                                bool is_library_kernel,
                                                const std::optional<ParameterLayout>& of_code) {
  if (!driver.function_parameter.exists()) return of_code;
  ParameterLayout layout;
  while (!of_code || layout.size() < of_code->size()) {
    size_t offset = 0;
    size_t size = 0;
    const CUresult result = is_library_kernel
                                ? driver.kernel_parameter(reinterpret_cast<CUkernel>(handle),
                                                          layout.size(), &offset, &size)
                                : driver.function_parameter(handle, layout.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE && !of_code) break;
    if (result != CUDA_SUCCESS || offset + size > kLargestParameterBank) return std::nullopt;
    layout.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  return layout;
}

std::optional<ParameterLayout> layout_of(const std::optional<std::vector<ParameterSlot>>& slots) {
  if (!slots) return std::nullopt;
  ParameterLayout layout;
  for (const auto& [offset, size] : *slots) {
    if (uint64_t{offset} + size > kLargestParameterBank) return std::nullopt;
    layout.push_back({offset, size});
  }
  return layout;
}

std::array<uint16_t, 3> cluster_size_of(const Driver& driver, CUfunction function) {
  const auto extent = [&](CUfunction_attribute axis) {
    int blocks = 0;
    driver.function_attribute(&blocks, axis, function);
    return static_cast<uint16_t>(blocks);
  };
  return {extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
          extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
          extent(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

struct CodeFacts {
  std::optional<KernelCode> kernel;
  std::optional<ParameterLayout> parameters;
};

CodeFacts facts_of(const DeviceCode* code, const std::string& name) {
  if (code == nullptr) return {};
  try {
    return {code->reader->kernel(name), layout_of(code->reader->parameters(name))};
  } catch (const Error&) {
    // The kernel goes without a hash, and counts as reading constants.
    return {};
  }
}

ConstantUse constant_use(const Module& module, const std::optional<KernelCode>& code) {
  if (!module.bank) return ConstantUse::unknown;
  if (module.bank->size == 0) return ConstantUse::none;
  return !code || code->may_read_constants ? ConstantUse::read : ConstantUse::unread;
}

}  // namespace

struct Kernels::Description {
  std::string name;
  bool selected = false;
  bool settled = false;
  CUfunction function = nullptr;
  ImageRef image;
  std::shared_ptr<Module> module;
  std::optional<KernelCode> code;
  std::optional<ParameterLayout> parameters;
  ConstantUse constants = ConstantUse::unknown;
};

Kernels::Kernels(const Recording& recording, const Driver& driver, Series& calls, Images& images,
                 Modules& modules)
    : names(driver),
      driver_(driver),
      calls_(calls),
      images_(images),
      modules_(modules),
      steps_graphs_(recording.control().steps_graphs()),
      tells_passed_over_(recording.control().probes != 0) {
  const char* pattern = recording.control().kernel_pattern.data();
  if (*pattern != '\0') pattern_.emplace(pattern);
  if (recording.control().saves_launches != 0) {
    capture_pattern_.emplace(recording.control().capture_pattern.data());
  }
}

KernelRef Kernels::find(CUfunction handle, const ContextRef& context) {
  Entry entry = entry_for(handle, context);
  std::unique_lock lock(mutex_);
  if (entry.kernel.function == nullptr || !with_cluster_size_.contains(entry.name))
    return entry.kernel;
  lock.unlock();
  const ContextScope in_context(driver_, context.handle);
  entry.kernel.cluster = cluster_size_of(driver_, entry.kernel.function);
  return entry.kernel;
}

bool Kernels::is_loaded(CUfunction handle, const ContextRef& context, const KernelRef& kernel) {
  const std::lock_guard lock(mutex_);
  const auto known = kernels_.find({handle, context.id});
  return known != kernels_.end() && known->second.kernel.serial == kernel.serial;
}

KernelOrigin Kernels::origin_of(CUfunction handle, const ContextRef& context) {
  const std::lock_guard lock(mutex_);
  const auto known = kernels_.find({handle, context.id});
  return known != kernels_.end() && known->second.origin ? *known->second.origin : KernelOrigin{};
}

std::optional<std::string> Kernels::name_of(CUfunction handle) {
  const auto identity = names.identify(handle, images_.of(handle) != nullptr);
  return identity ? std::optional(identity->name) : std::nullopt;
}

void Kernels::note_cluster_size_of(CUfunction handle) {
  const std::optional<std::string> name = name_of(handle);
  const std::lock_guard lock(mutex_);
  if (name) with_cluster_size_.insert(hash_of(as_bytes(*name)));
}

Kernels::Entry Kernels::entry_for(CUfunction handle, const ContextRef& context) {
  const Key key{handle, context.id};
  {
    const std::lock_guard lock(mutex_);
    const auto known = kernels_.find(key);
    if (known != kernels_.end() && known->second.kernel.settled) return known->second;
  }
  // No lock is held while the driver is asked: loading a module can wait for the GPU.
  const Description description = describe(handle, context);
  const std::lock_guard lock(mutex_);
  const auto known = kernels_.find(key);
  if (known != kernels_.end() && (known->second.kernel.settled || !description.settled)) {
    return known->second;
  }
  return kernels_.insert_or_assign(key, publish(description)).first->second;
}

Kernels::Description Kernels::describe(CUfunction handle, const ContextRef& context) {
  const ContextScope in_context(driver_, context.handle);
  const RelaxedCaptureScope relaxed(driver_);
  Description kernel;
  kernel.image = images_.of(handle);
  const auto identity = names.identify(handle, kernel.image != nullptr);
  kernel.name = identity                   ? identity->name
                : names.come_from_driver() ? kInvalidHandleName
                                           : kUnknownHandleName;
  kernel.selected = !pattern_ || pattern_->matches(kernel.name);

  // The launch itself would load the module, so this adds no work.
  CUfunction function = identity ? handle : nullptr;
  if (identity && identity->is_library_kernel) {
    images_.while_loading(handle, kernel.image, [&] {
      if (!driver_.kernel_function.ok(&function, reinterpret_cast<CUkernel>(handle))) {
        function = nullptr;
      }
    });
    if (function != nullptr) names.note(function, kernel.name.c_str(), false);
  }
  CUmodule module = nullptr;
  kernel.settled = function != nullptr && driver_.function_module.ok(&module, function);
  if (!kernel.settled) module = nullptr;
  kernel.function = function;
  // What is known of a function's own handle is left from a module that once had that address.
  if (!identity || !identity->is_library_kernel) kernel.image = images_.of(module);
  if (!kernel.selected) {
    if (identity && steps_graphs_) {
      const bool needs_code =
          !driver_.function_parameter.exists() && kernel.settled && kernel.image;
      const auto code =
          needs_code ? modules_.read_code(*kernel.image, context.sm, kernel.name) : nullptr;
      kernel.parameters = query_parameters(driver_, handle, identity->is_library_kernel,
                                           facts_of(code.get(), kernel.name).parameters);
    }
    return kernel;
  }

  note_device(context);
  kernel.module =
      modules_.find(module, context, kernel.settled ? kernel.image.get() : nullptr, kernel.name);
  const CodeFacts facts = facts_of(kernel.module->code.get(), kernel.name);
  kernel.code = facts.kernel;
  kernel.constants = constant_use(*kernel.module, kernel.code);
  if (kernel.constants == ConstantUse::read) {
    modules_.record_all_variables(*kernel.module);
  } else if (kernel.code) {
    modules_.record_variables(*kernel.module, kernel.code->globals);
  }
  if (identity) {
    kernel.parameters =
        query_parameters(driver_, handle, identity->is_library_kernel, facts.parameters);
  }
  return kernel;
}

// The context is current.
void Kernels::note_device(const ContextRef& context) {
  {
    const std::lock_guard lock(mutex_);
    if (context.handle == nullptr || !noted_contexts_.insert(context.id).second) return;
  }
  CUdevice device = 0;
  int pageable = 0;
  if (driver_.context_device.ok(&device) &&
      driver_.device_attribute.ok(&pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device)) {
    calls_.append(segment::Device{context.id, static_cast<uint32_t>(pageable)});
  }
}

Kernels::Entry Kernels::publish(const Description& description) {
  Entry entry{
      {.settled = description.settled, .serial = ++serials_, .function = description.function},
      description.image.get()};
  if (description.parameters) {
    entry.kernel.parameters = &*layouts_.insert(*description.parameters).first;
  }
  if (!description.selected) {
    if (tells_passed_over_) calls_.remark(segment::Remark::Kind::passed_over, description.name);
    return entry;
  }

  segment::Kernel record{.code = description.code ? description.code->hash : Hash{},
                         .module = description.module->id,
                         .parameters = segment::kNone,
                         .constants = description.constants};
  Tail tail;
  if (description.parameters) {
    record.parameters = static_cast<uint32_t>(description.parameters->size());
    for (const segment::Parameter& parameter : *description.parameters) tail.add(parameter);
  }
  calls_.append(record, tail.add_string(description.name).bytes());
  entry.name = hash_of(as_bytes(description.name));
  entry.origin = std::make_shared<KernelOrigin>(KernelOrigin{description.name, description.module});
  entry.kernel.selected = true;
  entry.kernel.id = count_++;
  entry.kernel.bank = description.module->bank.value_or(ConstantBank{});
  entry.kernel.is_to_save = capture_pattern_ && capture_pattern_->matches(description.name);
  entry.kernel.reads_bank = description.constants == ConstantUse::read;
  return entry;
}

void Kernels::forget_image(const LoadedImage* image) {
  modules_.forget_if([image](const Module& module) { return module.image == image; });
  const std::lock_guard lock(mutex_);
  std::erase_if(kernels_, [image](const auto& entry) { return entry.second.image == image; });
}

void Kernels::forget_context(uint32_t context) {
  modules_.forget_if([context](const Module& module) { return module.context == context; });
  const std::lock_guard lock(mutex_);
  std::erase_if(kernels_, [context](const auto& entry) { return entry.first.context == context; });
}

}  // namespace cudatap
