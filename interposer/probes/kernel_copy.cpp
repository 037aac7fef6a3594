#include "interposer/probes/kernel_copy.h"

#include <algorithm>

#include "interposer/capture/function_attributes.h"

namespace cudatap {

KernelCopy::KernelCopy(const ProbeDriver& driver, const KernelRef& original,
                       const KernelOrigin& origin, const PatchedImage& image,
                       std::shared_ptr<ContextLog> log)
    : driver_(driver),
      original_(original),
      log_(std::move(log)),
      reads_ranges_(image.needs.reads_ranges != 0),
      constants_address_(origin.module->bank.value().address) {
  log_->keep_stack_margin(image.needs.more_stack);
  driver.require(driver.load_module(&module_, image.cubin.data()), "load the patched code");
  try {
    look_up(origin, original.reads_bank || image.needs.reads_constants != 0);
  } catch (const Error&) {
    unload();
    throw;
  }
}

void KernelCopy::look_up(const KernelOrigin& origin, bool reads_constants) {
  driver_.require(driver_.module_function(&function_, module_, origin.name.c_str()),
                  "load the patched kernel");
  driver_.function_attribute(&static_shared_, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function_);
  if (reads_constants) find_constants(*origin.module);
}

void KernelCopy::find_constants(const Module& original) {
  std::vector<Stretch> variables;
  for (const Variable& variable : original.code->reader->constants()) {
    Stretch found{};
    const char* name = variable.name.c_str();
    // Either compilation of PTX may drop a variable that no code reads.
    CUresult result = driver_.module_global(&found.original, &found.size, original.handle, name);
    if (result == CUDA_SUCCESS) result = driver_.module_global(&found.own, nullptr, module_, name);
    if (result == CUDA_ERROR_NOT_FOUND && original.code->source == CodeSource::ptx) continue;
    driver_.require(result, "find the constants");
    variables.push_back(found);
  }
  std::ranges::sort(variables, {}, &Stretch::own);
  for (const Stretch& next : variables) {
    Stretch* last = constants_.empty() ? nullptr : &constants_.back();
    if (last != nullptr && next.own - last->own == next.original - last->original) {
      last->size = std::max<size_t>(last->size, next.own + next.size - last->own);
    } else {
      constants_.push_back(next);
    }
  }
}

// The driver refuses to set a cluster size that was compiled in, even to what it is.
void KernelCopy::copy_attributes(std::optional<CUfunc_cache> cache) const {
  for (const CUfunction_attribute attribute : kSettableAttributes) {
    int wanted = 0;
    int present = 0;
    if (driver_.function_attribute.ok(&wanted, attribute, original_.function) &&
        driver_.function_attribute.ok(&present, attribute, function_) && wanted != present) {
      driver_.require(driver_.set_attribute(function_, attribute, wanted),
                      "give the patched kernel the original's attributes");
    }
  }
  if (cache) driver_.set_cache(function_, *cache);
}

void KernelCopy::copy_constants(CUstream stream) const {
  for (const Stretch& stretch : constants_) {
    driver_.require(driver_.copy_on_device(stretch.own, stretch.original, stretch.size, stream),
                    "copy the constants");
  }
}

probe_log::ExtraParameter KernelCopy::parameter_for(const LaunchRequest& request,
                                                    uint64_t number) const {
  probe_log::ExtraParameter extra = log_->parameter();
  extra.launch = static_cast<uint32_t>(number);
  extra.shared_end += static_shared_ + request.shared;
  extra.constants = constants_address_;
  return extra;
}

CUresult KernelCopy::launch(const LaunchRequest& request, const Arguments& arguments,
                            probe_log::ExtraParameter extra) const {
  ByteBuffer bank = arguments.bank();
  std::vector<void*> slots;
  slots.reserve(original_.parameters->size() + 1);
  for (const segment::Parameter& parameter : *original_.parameters) {
    slots.push_back(bank.data() + parameter.offset);
  }
  slots.push_back(&extra);

  const auto& [grid, block] = std::tie(request.grid, request.block);
  if (request.api == LaunchApi::cooperative) {
    return driver_.launch_cooperative(function_, grid[0], grid[1], grid[2], block[0], block[1],
                                      block[2], request.shared, request.stream, slots.data());
  }
  if (request.api != LaunchApi::ex) {
    return driver_.launch(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          request.shared, request.stream, slots.data(), nullptr);
  }
  const CUlaunchConfig config = request.config();
  return driver_.launch_ex(&config, function_, slots.data(), nullptr);
}

}  // namespace cudatap
