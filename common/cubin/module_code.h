// What recording needs to know of a module's code, from its cubin or else from its PTX.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/bytes.h"
#include "common/base/hash.h"

namespace cudatap {

struct Variable {
  std::string name;  // As cuModuleGetGlobal takes it
  // For a __constant__ variable of a cubin, its offset in bank 3. PTX does not tell.
  std::optional<uint32_t> bank_offset;
  uint64_t size = 0;
  // Offsets in the variable that the loader fills with an address: initialised pointers.
  std::vector<uint32_t> address_offsets;
};

struct KernelCode {
  // Of the kernel's instructions, its literals and whatever it can call. Line tables and the
  // module's other kernels do not count.
  Hash hash;
  // False only where the code proves that the kernel cannot read __constant__ data.
  bool may_read_constants = true;
  // Unknown from PTX.
  std::optional<uint32_t> registers;
  // The __device__ and __managed__ variables whose addresses it takes. None from PTX.
  std::vector<Variable> globals;
};

struct ParameterSlot {
  uint32_t offset = 0;  // From the first byte of the parameters, as cuFuncGetParamInfo gives it
  uint32_t size = 0;

  bool operator==(const ParameterSlot&) const = default;
};

// Holds views into the bytes that it was made from, and never changes, so threads can share it.
// Damaged input throws Error, from any method.
class ModuleCode {
 public:
  virtual ~ModuleCode() = default;

  // 90 for sm_90. For PTX, the virtual architecture.
  virtual unsigned sm() const = 0;
  virtual std::vector<std::string> kernel_names() const = 0;
  // Empty if the module has no such kernel.
  virtual std::optional<KernelCode> kernel(std::string_view name) const = 0;
  // Every __constant__ variable, static and namespaced ones too.
  virtual std::vector<Variable> constants() const = 0;
  // Every __device__ and __managed__ variable.
  virtual std::vector<Variable> globals() const = 0;
  // In the order of declaration. Empty for PTX, or if the module has no such kernel.
  virtual std::optional<std::vector<ParameterSlot>> parameters(std::string_view kernel) const = 0;
  // What a variable holds at load, before the loader fills in addresses. Empty for PTX, for an
  // unknown name, and for a variable that starts as zeros.
  virtual Bytes initial_bytes(std::string_view variable) const = 0;
};

std::unique_ptr<ModuleCode> read_cubin(Bytes cubin);
std::unique_ptr<ModuleCode> read_ptx(std::string_view ptx);

}  // namespace cudatap
