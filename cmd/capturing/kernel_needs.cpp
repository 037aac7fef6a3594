#include "cmd/capturing/kernel_needs.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/mangled_name.h"
#include "common/cubin/module_code.h"
#include "common/cubin/reach.h"
#include "common/cubin/symbol_names.h"

namespace cudatap::capturing {
namespace {

constexpr const char* kUsesTextures =
    "it uses textures or surfaces, whose objects cannot be made again";
constexpr const char* kUsesHeap =
    "its module calls malloc on the device, and what lies in that heap is not saved";

std::string refusal_by_name(const std::string& kernel) {
  const std::string name = demangle(kernel);
  for (const char* library : {"ncclDevKernel", "ncclKernel", "ncclSymk", "nvshmemi_"}) {
    if (name.find(library) != std::string::npos) {
      return "it is a kernel of NCCL or NVSHMEM, which waits for its peers";
    }
  }
  return "";
}

bool samples(const Routine& routine) {
  for (size_t i = 0; i < routine.code.size() / sizeof(Instruction); ++i) {
    if (uses_texture_or_surface(routine.instruction_at(i))) return true;
  }
  return false;
}

}  // namespace

KernelNeeds needs_in_cubin(Bytes cubin, const std::string& kernel) {
  KernelNeeds needs{.refusal = refusal_by_name(kernel)};
  const Cubin index(cubin);
  const CubinElf& elf = index.elf();
  const std::optional<uint32_t> symbol = index.find_kernel(kernel);
  if (!symbol) throw Error("its cubin lacks it");
  const Reach reach = reach_of(index, *symbol);
  if (std::ranges::any_of(reach.routines, samples)) needs.refusal = kUsesTextures;
  for (const uint32_t used : reach.symbols) {
    if (is_device_runtime_call(elf.symbol(used).name)) {
      needs.refusal = "it calls the device runtime, as to launch kernels";
    }
  }
  // Another kernel may have built a list there.
  if (std::ranges::count(elf.symbols(), "malloc", &Symbol::name) != 0) {
    needs.unsaved.emplace_back(kUsesHeap);
  }
  // Else the callees lie behind the kernel, and a pointer to one is an offset.
  if (reach.calls_through_pointer && reach.routines.size() > 1) {
    needs.doubts.emplace_back(
        "it calls through pointers, and with -G or -rdc those that are in memory do not hold in "
        "another process");
  }
  const KernelCode code = read_cubin(cubin)->kernel(kernel).value();
  needs.may_read_constants = code.may_read_constants;
  if (reach.indexes_address_bank) return needs;
  needs.globals.emplace();
  for (const Variable& variable : code.globals) needs.globals->insert(variable.name);
  return needs;
}

KernelNeeds needs_in_ptx(std::string_view ptx, const std::string& kernel) {
  KernelNeeds needs{.refusal = refusal_by_name(kernel)};
  // With no machine code, it cannot be told which of the module's kernels has them.
  for (const char* instruction : {"\ttex.", "\ttld4.", "\tsuld.", "\tsust.", "\tsured."}) {
    if (ptx.find(instruction) != std::string_view::npos) needs.refusal = kUsesTextures;
  }
  if (ptx.find(" malloc") != std::string_view::npos) needs.unsaved.emplace_back(kUsesHeap);
  return needs;
}

}  // namespace cudatap::capturing
