// ModuleCode, from a cubin.

#include <algorithm>

#include "common/cubin/code_hash.h"
#include "common/cubin/constant_use.h"
#include "common/cubin/cubin.h"
#include "common/cubin/module_code.h"
#include "common/cubin/nv_info.h"
#include "common/cubin/symbol_names.h"

namespace cudatap {
namespace {

class CubinCode final : public ModuleCode {
 public:
  explicit CubinCode(Bytes file) : cubin_(file) {}

  unsigned sm() const override { return cubin_.elf().sm(); }

  std::vector<std::string> kernel_names() const override {
    std::vector<std::string> names;
    names.reserve(cubin_.kernels().size());
    for (const uint32_t index : cubin_.kernels()) names.emplace_back(symbol(index).name);
    return names;
  }

  std::optional<KernelCode> kernel(std::string_view name) const override {
    const std::optional<uint32_t> index = cubin_.find_kernel(name);
    if (!index) return std::nullopt;
    const Reach reach = reach_of(cubin_, *index);
    std::vector<uint32_t> named = reach.symbols;
    std::erase_if(named, [this](uint32_t each) {
      return !std::ranges::binary_search(cubin_.globals(), each);
    });
    return KernelCode{.hash = code_hash(cubin_, reach),
                      .may_read_constants = may_read_constants(cubin_, reach),
                      .registers = cubin_.register_count(*index),
                      .globals = variables(named, Space::global)};
  }

  std::vector<Variable> constants() const override {
    return variables(cubin_.constants(), Space::constant);
  }
  std::vector<Variable> globals() const override {
    return variables(cubin_.globals(), Space::global);
  }

  std::optional<std::vector<ParameterSlot>> parameters(std::string_view kernel) const override {
    const std::optional<uint32_t> index = cubin_.find_kernel(kernel);
    if (!index) return std::nullopt;
    return parameter_slots(cubin_.function_info(symbol(*index).section));
  }

  Bytes initial_bytes(std::string_view variable) const override {
    const std::optional<uint32_t> index = cubin_.find_variable(variable);
    if (!index) return {};
    // Bank 3 stores its zeros, unlike global memory.
    const Bytes bytes = cubin_.initial_bytes(symbol(*index));
    const bool zeros =
        std::ranges::all_of(bytes, [](std::byte byte) { return byte == std::byte{}; });
    return zeros ? Bytes{} : bytes;
  }

 private:
  const Symbol& symbol(uint32_t index) const { return cubin_.elf().symbol(index); }

  std::vector<Variable> variables(const std::vector<uint32_t>& indices, Space space) const {
    std::vector<Variable> found;
    for (const uint32_t index : indices) {
      const Symbol& source = symbol(index);
      if (is_compiler_made(source.name)) continue;
      Variable variable{.name = std::string(source.name), .size = source.size};
      if (space == Space::constant) variable.bank_offset = static_cast<uint32_t>(source.value);
      for (const Relocation& address : cubin_.addresses_in(source)) {
        const auto offset = static_cast<uint32_t>(address.offset - source.value);
        // A pointer in a packed structure has a relocation for each of its bytes.
        if (variable.address_offsets.empty() ||
            offset - variable.address_offsets.back() >= kAddressSize) {
          variable.address_offsets.push_back(offset);
        }
      }
      found.push_back(std::move(variable));
    }
    return found;
  }

  Cubin cubin_;
};

}  // namespace

std::unique_ptr<ModuleCode> read_cubin(Bytes cubin) {
  return std::make_unique<CubinCode>(cubin);
}

}  // namespace cudatap
