// Describes each module that is launched from: its code, and where its constants are.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "interposer/state/contexts.h"
#include "interposer/state/loaded_image.h"
#include "interposer/state/threads.h"

namespace cudatap {

// The device memory from a module's first __constant__ variable to the end of its last. The driver
// copies across variables, but not past that end.
struct ConstantBank {
  CUdeviceptr address = 0;
  uint32_t size = 0;
};

struct Module {
  uint32_t id = 0;
  uint32_t context = 0;
  CUmodule handle = nullptr;
  const LoadedImage* image = nullptr;
  // Null where the code is unknown.
  std::shared_ptr<const DeviceCode> code;
  // Empty where the constants could not be listed.
  std::optional<ConstantBank> bank;
  std::atomic<bool> variables_recorded = false;
};

class Modules {
 public:
  Modules(const Driver& driver, Series& calls, Threads& threads)
      : driver_(driver), calls_(calls), threads_(threads) {}

  // `context` must be current. `handle` and `image` are null where they are unknown. `kernel` is
  // one of the module's kernels, by which its code is told from other code in the image.
  std::shared_ptr<Module> find(CUmodule handle, const ContextRef& context, LoadedImage* image,
                               const std::string& kernel);

  // The code that has `kernel`, which is not recorded by this. Null if it cannot be read.
  std::shared_ptr<const DeviceCode> read_code(LoadedImage& image, unsigned sm,
                                              const std::string& kernel);

  // Records all of the module's variables as allocations, once: constants may point to any.
  void record_all_variables(Module& module);
  void record_variables(const Module& module, std::vector<Variable> variables);
  // `listener` hears of each once it is recorded. Set it before any other call.
  void on_variable(std::function<void(const segment::Allocation&)> listener) {
    listener_ = std::move(listener);
  }

  template <class Predicate>
  void forget_if(const Predicate& gone) {
    const std::lock_guard lock(mutex_);
    std::erase_if(modules_, [&](const auto& entry) { return gone(*entry.second); });
  }

 private:
  const Driver& driver_;
  Series& calls_;
  Threads& threads_;
  std::function<void(const segment::Allocation&)> listener_;
  std::mutex mutex_;
  std::map<std::pair<CUmodule, uint32_t>, std::shared_ptr<Module>> modules_;
  uint32_t count_ = 0;
};

}  // namespace cudatap
