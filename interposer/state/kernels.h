// Describes each kernel once for each context, and answers from memory on every later launch.
#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "common/base/kernel_pattern.h"
#include "interposer/state/images.h"
#include "interposer/state/kernel_names.h"
#include "interposer/state/modules.h"

namespace cudatap {

inline constexpr size_t kLargestParameterBank = 32764;
using ParameterLayout = std::vector<segment::Parameter>;

// What a launch needs. It stays valid when the kernel is unloaded.
struct KernelRef {
  // False while the driver refuses the handle: it is asked again at the next launch.
  bool settled = false;
  // Unlike the handle, it is never another kernel's.
  uint32_t serial = 0;
  // The handle's CUfunction in this context, or null.
  CUfunction function = nullptr;
  // Null where neither the driver nor the cubin tells. For a kernel that --kernel leaves out, only
  // --hash and probes ask.
  const ParameterLayout* parameters = nullptr;
  // False where --kernel leaves it out. Nothing below is set then.
  bool selected = false;
  uint32_t id = 0;
  // Its module's. Of size 0 where that has none, or it is unknown.
  ConstantBank bank;
  bool reads_bank = false;
  // --capture matches it.
  bool is_to_save = false;
  // The cluster size that the program has set on it, or zeros.
  std::array<uint16_t, 3> cluster{};
};

struct KernelOrigin {
  std::string name;
  // Null where --kernel leaves it out.
  std::shared_ptr<Module> module;
};

class Kernels {
 public:
  Kernels(const Recording& recording, const Driver& driver, Series& calls, Images& images,
          Modules& modules);

  // `handle` is a CUfunction, a CUkernel, or whatever else the program passed for one.
  KernelRef find(CUfunction handle, const ContextRef& context);

  // Whether `handle` still means the kernel that `find` gave for it.
  bool is_loaded(CUfunction handle, const ContextRef& context, const KernelRef& kernel);

  // For a handle that `find` has been asked for. Empty once that is unloaded.
  KernelOrigin origin_of(CUfunction handle, const ContextRef& context);
  // It asks the driver, and loads nothing.
  std::optional<std::string> name_of(CUfunction handle);

  // From now on, `find` asks the driver for it.
  void note_cluster_size_of(CUfunction handle);

  // The driver is about to destroy these, and will reuse their handles.
  void forget_image(const LoadedImage* image);
  void forget_context(uint32_t context);

  KernelNames names;

 private:
  struct Key {
    CUfunction handle;
    uint32_t context;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const { return address_of(key.handle) + key.context; }
  };
  struct Entry {
    KernelRef kernel;
    const LoadedImage* image = nullptr;
    Hash name;
    std::shared_ptr<const KernelOrigin> origin;
  };
  struct Description;

  Entry entry_for(CUfunction handle, const ContextRef& context);
  Description describe(CUfunction handle, const ContextRef& context);
  void note_device(const ContextRef& context);
  Entry publish(const Description& description);

  const Driver& driver_;
  Series& calls_;
  Images& images_;
  Modules& modules_;
  std::optional<KernelPattern> pattern_;
  std::optional<KernelPattern> capture_pattern_;
  // A graph that runs node by node launches the kernels that are left out too.
  bool steps_graphs_;
  // So that cudatap can name the kernels that are nearest to a --kernel which matched none.
  bool tells_passed_over_;
  std::mutex mutex_;
  std::unordered_map<Key, Entry, KeyHash> kernels_;
  // Never shrinks, so a KernelRef may point into it. Programs have few distinct layouts.
  std::set<ParameterLayout> layouts_;
  // By name, since one kernel has many handles.
  std::unordered_set<Hash> with_cluster_size_;
  // The contexts whose device has been recorded.
  std::unordered_set<uint32_t> noted_contexts_;
  uint32_t count_ = 0;
  uint32_t serials_ = 0;
};

}  // namespace cudatap
