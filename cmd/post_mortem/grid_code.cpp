#include "cmd/post_mortem/grid_code.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/cubin/elf.h"

namespace cudatap::post_mortem {

GridCode::GridCode(const core_dump::Grid& grid, std::vector<std::string>& problems) {
  const auto add = [&problems](const std::string& problem) {
    if (std::ranges::count(problems, problem) == 0) problems.push_back(problem);
  };
  try {
    read_functions(grid);
  } catch (const Error& failure) {
    add(std::string("a kernel's module cannot be read from the core dump: ") + failure.what());
    return;
  }
  try {
    code_ = decoding::decode_kernel(grid.module.cubin, kernel_);
  } catch (const Error& failure) {
    add(std::string("instructions, lines and addresses are not known: ") + failure.what());
  }
}

// With lazy loading, only the functions that were loaded have an address.
void GridCode::read_functions(const core_dump::Grid& grid) {
  const CubinElf loaded(grid.module.relocated_cubin);
  const CubinElf original(grid.module.cubin);
  for (uint32_t index = 0; index < loaded.symbols().size(); ++index) {
    const Symbol& symbol = loaded.symbol(index);
    if (!symbol.is_function() || symbol.section == 0) continue;
    const Symbol& as_built = original.symbol(index);
    if (as_built.name != symbol.name) throw Error("its two images differ");
    if (symbol.value == as_built.value) continue;
    functions_.push_back(
        {std::string(symbol.name), symbol.value, symbol.size, as_built.section, as_built.value});
    if (symbol.is_kernel() && symbol.value == grid.entry) kernel_ = symbol.name;
  }
  if (kernel_.empty()) throw Error("it has no kernel where the launch began");
  // A kernel's size takes in the functions that stand behind it.
  std::ranges::sort(functions_, {}, &Function::size);
}

GridCode::Place GridCode::place_of(uint64_t pc) const {
  const auto function = std::ranges::find_if(
      functions_, [pc](const Function& each) { return pc - each.address < each.size; });
  if (function == functions_.end()) return {};
  const auto offset = static_cast<uint32_t>(function->offset + (pc - function->address));
  Place place{.index = offset / static_cast<uint32_t>(sizeof(Instruction)),
              .described = {function->name != kernel_ ? function->name : "", offset}};
  const auto routine =
      std::ranges::find(code_.routines, function->section, &decoding::Routine::section);
  if (routine == code_.routines.end() || place.index >= routine->instructions.size()) return place;
  place.routine = &*routine;
  const sass::Instruction& listed = routine->instructions[place.index].listed;
  place.described.instruction = listed.text;
  for (const sass::SourceLine& line : listed.source)
    place.described.source.push_back({line.file, line.line});
  return place;
}

std::optional<core_dump::Grid> grid_around(const core_dump::Dump& dump, uint64_t pc) {
  for (const auto& [handle, module] : dump.modules) {
    try {
      const CubinElf loaded(module.relocated_cubin);
      for (const Symbol& symbol : loaded.symbols()) {
        if (symbol.is_kernel() && symbol.section != 0 && pc - symbol.value < symbol.size) {
          return core_dump::Grid{.entry = symbol.value, .module = module};
        }
      }
    } catch (const Error&) {
      // It may be in another.
    }
  }
  return std::nullopt;
}

}  // namespace cudatap::post_mortem
