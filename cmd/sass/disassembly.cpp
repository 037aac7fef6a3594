#include "cmd/sass/disassembly.h"

#include <algorithm>
#include <set>

#include "cmd/sass/nvdisasm.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/reach.h"

namespace cudatap::sass {
namespace {

// One for each code section that the kernel can get to.
std::vector<uint32_t> functions_reached(const Cubin& cubin, uint32_t kernel) {
  std::set<uint32_t> sections;
  for (const Routine& routine : reach_of(cubin, kernel).routines) sections.insert(routine.section);
  const std::vector<Symbol>& symbols = cubin.elf().symbols();
  // A kernel that this one launches has parameters of its own.
  for (const uint32_t other : cubin.kernels()) sections.erase(symbols[other].section);
  std::vector<uint32_t> functions{kernel};
  for (uint32_t index = 0; index < symbols.size(); ++index) {
    if (symbols[index].is_function() && sections.erase(symbols[index].section) > 0) {
      functions.push_back(index);
    }
  }
  return functions;
}

}  // namespace

std::vector<Function> list_kernel(Bytes cubin, const Cubin& index, const std::string& kernel) {
  const std::optional<uint32_t> symbol = index.find_kernel(kernel);
  if (!symbol) throw Error("the kernel's cubin has no kernel named " + printable(kernel));
  std::vector<Function> functions =
      run_nvdisasm({cubin, index.elf().sm(), functions_reached(index, *symbol), kernel});
  const std::string_view section = index.elf().section(index.elf().symbol(*symbol).section).name;
  std::stable_partition(functions.begin(), functions.end(), [section](const Function& function) {
    return function.section == section;
  });
  return functions;
}

Disassembly disassemble(Bytes cubin, const std::string& kernel, const std::string& file,
                        const LiteralSource& literal_at) {
  std::vector<Function> functions = list_kernel(cubin, Cubin(cubin), kernel);
  for (Function& function : functions) derive_index_values(function, literal_at);
  SourceFiles sources(cubin, file, functions);
  return {std::move(functions), std::move(sources)};
}

}  // namespace cudatap::sass
