#include "interposer/probes/probes.h"

#include "interposer/probes/compiled_ptx.h"

namespace cudatap {
namespace {

constexpr const char* kContextStaysBusy =
    "loading the patched kernel waits for the kernels that are running, and those did not end in "
    "time";

}  // namespace

Probes& Probes::made(Recorder& recorder) {
  return recorder.made_once(recorder.probes);
}

Probes::Probes(Recorder& recorder)
    : recorder_(recorder), client_(recorder.recording.folder(), recorder.process) {}

void Probes::add_variable(const Module& module, CUdeviceptr address, size_t size) {
  memory.add({.kind = AllocationKind::symbol,
              .address = address,
              .size = size,
              .owner = address_of(module.image),
              .context = module.context});
}

Hash Probes::cubin_for_ptx(const KernelOrigin& origin) {
  const std::lock_guard lock(ptx_mutex_);
  const Recording& recording = recorder_.recording;
  auto known = compiled_.find(origin.module->id);
  if (known == compiled_.end()) {
    const Hash cubin = recording.store(compile_again(driver, *origin.module), kCubinSuffix);
    known = compiled_.emplace(origin.module->id, cubin).first;
  }
  check_compiled_again(Mapping(recording.path_of(known->second, kCubinSuffix)).bytes(),
                       origin.name);
  return known->second;
}

std::optional<PatchedImage> Probes::ask_for(const KernelOrigin& origin, const KernelRef& kernel) {
  const Module* module = origin.module.get();
  if (module == nullptr || !module->code) throw Error("its code could not be found");
  if (!module->bank || kernel.parameters == nullptr) {
    throw Error("the driver does not tell where its parameters and constants are");
  }
  std::map<std::string, uint64_t> addresses;
  for (const Variable& variable : module->code->reader->globals()) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (!driver.module_global.ok(&address, &size, module->handle, variable.name.c_str())) continue;
    addresses.emplace(variable.name, address);
    add_variable(*module, address, size);
  }
  if (module->bank->size != 0) add_variable(*module, module->bank->address, module->bank->size);
  const bool is_ptx = module->code->source == CodeSource::ptx;
  return client_.patch(origin.name, is_ptx ? cubin_for_ptx(origin) : module->code->cubin, is_ptx,
                       file_mapped_at(module->image->origin()).value_or(MappedFile{}), addresses);
}

// The driver rejects a function of another context, where it would take a copy that was loaded in
// this one. No query tells, but a launch of no blocks fails in another way.
bool Probes::is_foreign(const KernelRef& kernel, const StreamRef& stream) {
  if (!recorder_.contexts.has_several()) return false;
  ByteBuffer zeros(kLargestParameterBank);
  std::vector<void*> slots(kernel.parameters->size(), zeros.data());
  return driver.launch(kernel.function, 0, 1, 1, 1, 1, 1, 0, stream.handle, slots.data(),
                       nullptr) == CUDA_ERROR_INVALID_HANDLE;
}

std::shared_ptr<ContextLog> Probes::log_of(uint32_t context) {
  const std::lock_guard lock(log_mutex_);
  std::shared_ptr<ContextLog>& log = logs_[context];
  if (log) return log;
  // cudatap keeps each ring that it has made, so there is one attempt.
  if (const auto failed = log_failures_.find(context); failed != log_failures_.end()) {
    throw Error(failed->second);
  }
  try {
    return log = std::make_shared<ContextLog>(driver, client_.ring());
  } catch (const Error& failure) {
    log_failures_.emplace(context, failure.what());
    throw;
  }
}

bool Probes::settle(Swap& swap, const KernelRef& kernel, const StreamRef& stream) {
  if (swap.is_settled.load(std::memory_order_acquire)) return true;
  const std::lock_guard lock(swap.mutex);
  if (swap.is_settled) return true;
  const ContextScope in_context(driver, stream.context.handle);
  const RelaxedCaptureScope relaxed(driver);
  try {
    if (!std::exchange(swap.was_asked, true)) swap.image = ask_for(swap.origin, kernel);
    if (swap.image && is_foreign(kernel, stream)) throw Error("it belongs to another context");
    if (swap.image) {
      const std::optional<IdleWait::Idleness> idleness = recorder_.idle_wait->wait(stream);
      if (!idleness) return false;
      swap.copy.emplace(driver, kernel, swap.origin, *swap.image, log_of(stream.context.id));
    }
  } catch (const Error& failure) {
    swap.why_not = failure.what();
  }
  for (size_t i = 0; swap.copy && i < swap.copy->constants().size(); ++i) {
    const KernelCopy::Stretch& stretch = swap.copy->constants()[i];
    add_variable(*swap.origin.module, stretch.own, stretch.size);
  }
  swap.image.reset();
  swap.is_settled = true;
  return true;
}

std::shared_ptr<Probes::Swap> Probes::swap_for(CUfunction handle, const KernelRef& kernel,
                                               const StreamRef& stream) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<Swap>& swap = swaps_[{kernel.function, stream.context.id}];
  if (!swap) {
    swap = std::make_shared<Swap>();
    swap->origin = recorder_.kernels.origin_of(handle, stream.context);
    swap->context = stream.context.handle;
  }
  return swap;
}

void Probes::prepare(CUfunction handle, const KernelRef& kernel, const StreamRef& stream) {
  if (!client_.is_gone()) settle(*swap_for(handle, kernel, stream), kernel, stream);
}

void Probes::follow_attributes(Swap& swap) {
  if (swap.attribute_changes == attribute_changes_) return;
  const std::lock_guard lock(swap.mutex);
  const uint64_t changes = attribute_changes_;
  std::optional<CUfunc_cache> cache;
  {
    const std::lock_guard for_caches(mutex_);
    if (const auto set = caches_.find(swap.origin.name); set != caches_.end()) cache = set->second;
  }
  const ContextScope in_context(driver, swap.context);
  const RelaxedCaptureScope relaxed(driver);
  swap.copy->copy_attributes(cache);
  swap.attribute_changes = changes;
}

CUresult Probes::launch_copy(Swap& swap, const LaunchToProbe& launch, const Arguments& arguments) {
  const KernelCopy& copy = *swap.copy;
  follow_attributes(swap);
  probe_log::ExtraParameter extra = copy.parameter_for(launch.request, launch.number);
  std::optional<ContextScope> in_context;
  std::optional<ReadableRanges::Lease> lease;
  if (!copy.constants().empty() || copy.reads_ranges()) in_context.emplace(driver, swap.context);
  copy.copy_constants(launch.stream.handle);
  if (copy.reads_ranges()) lease.emplace(memory, copy.log(), launch.stream, extra);
  // With CUDA_LAUNCH_BLOCKING, the call of a kernel that hangs or faults does not succeed.
  std::atomic<uint64_t>& count = recorder_.control.probed_launches;
  const bool may_fault = launches_block() && !copy.log()->has_faulted();
  ++count;
  const CUresult result =
      recorder_.admit([&] { return copy.launch(launch.request, arguments, extra); });
  if (result != CUDA_SUCCESS && !(may_fault && copy.log()->has_faulted())) --count;
  return result;
}

std::optional<std::string> Probes::launch_patched(const LaunchToProbe& launch) {
  if (client_.is_gone()) return "";
  if (!launch.kernel.settled || !launch.stream.settled) return "the driver does not describe it";
  const std::shared_ptr<Swap> swap =
      swap_for(launch.request.function, launch.kernel, launch.stream);
  if (!settle(*swap, launch.kernel, launch.stream)) return kContextStaysBusy;
  if (!swap->copy) return swap->why_not;
  ReadableMemory readable;
  const Arguments arguments(launch.request.arguments, launch.kernel.parameters, readable);
  if (const char* doubt = flaw_of(launch.request, arguments)) return doubt;
  try {
    driver.require(launch_copy(*swap, launch, arguments), "launch the patched kernel");
  } catch (const Error& failure) {
    return failure.what();
  }
  return std::nullopt;
}

void Probes::ran_unprobed(CUfunction handle, const StreamRef& stream, const std::string& why) {
  recorder_.control.unprobed_launches.fetch_add(1, std::memory_order_relaxed);
  if (!why.empty()) tell(recorder_.kernels.origin_of(handle, stream.context).name, why);
}

void Probes::tell(const std::string& kernel, const std::string& why) {
  {
    const std::lock_guard lock(mutex_);
    if (!told_.emplace(kernel, why).second) return;
  }
  client_.not_probed(kernel, why);
}

void Probes::cache_changed(CUfunction handle, CUfunc_cache cache) {
  if (const std::optional<std::string> name = recorder_.kernels.name_of(handle)) {
    const std::lock_guard lock(mutex_);
    caches_[*name] = cache;
  }
  attribute_changed();
}

void Probes::unloading(const LoadedImage* image) {
  if (image != nullptr) memory.remove_owner(address_of(image));
  std::vector<std::shared_ptr<Swap>> gone;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(swaps_, [&](const auto& entry) {
      const std::shared_ptr<Module>& module = entry.second->origin.module;
      if (!module || module->image != image) return false;
      gone.push_back(entry.second);
      return true;
    });
  }
  for (const std::shared_ptr<Swap>& swap : gone) {
    if (!swap->is_settled || !swap->copy) continue;
    const ContextScope in_context(driver, swap->context);
    const RelaxedCaptureScope relaxed(driver);
    swap->copy->unload();
  }
}

std::shared_ptr<ContextLog> Probes::forget_context(uint32_t context) {
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(swaps_, [context](const auto& entry) { return entry.first.second == context; });
  }
  memory.remove_context(context);
  const std::lock_guard lock(log_mutex_);
  const auto entry = logs_.extract(context);
  return entry ? entry.mapped() : nullptr;
}

void Probes::keep(std::shared_ptr<ContextLog> log) {
  const std::lock_guard lock(log_mutex_);
  if (log) kept_logs_.push_back(std::move(log));
}

}  // namespace cudatap
