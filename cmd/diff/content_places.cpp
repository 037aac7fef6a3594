#include "cmd/diff/content_places.h"

#include <fmt/core.h>

#include "cmd/types/field.h"

namespace cudatap::diff {

void find_buffer_pointers(const types::TypedRun& typed, const run_file::Launch& launch,
                          std::vector<BufferPointer>& found) {
  const run_file::Run& run = typed.run();
  const auto add = [&](const std::vector<types::Variable>& variables, const run_file::Bank& bank,
                       uint32_t base) {
    for (const types::Variable& variable : variables) {
      variable.for_each_pointer(bank, [&](const run_file::Pointer& pointer) {
        if (pointer.freed || pointer.unread || run.allocations[pointer.allocation].size == 0)
          return;
        found.push_back({base + pointer.at, pointer.allocation,
                         run.offset_in(pointer.allocation, bank.word_at(pointer.at))});
      });
    }
  };
  found.clear();
  add(typed.arguments(launch.kernel), launch.params(), 0);
  if (launch.constants != run_file::kNoId &&
      run.kernels[launch.kernel].constants == ConstantUse::read) {
    add(typed.constants(run.module_of(launch).id), run.constant_banks[launch.constants],
        kAmongConstants);
  }
  std::ranges::sort(found, {}, &BufferPointer::place);
}

std::string PlaceDescription::name() const {
  const std::string whole =
      argument ? fmt::format("argument {}", *argument) : "constant " + variable->name;
  return variable->size == run_file::kAddressSize ? whole : fmt::format("{}+{:#x}", whole, at);
}

PlaceDescription describe_place(const types::TypedRun& typed, const run_file::Launch& launch,
                                uint32_t place) {
  const run_file::Run& run = typed.run();
  const bool is_constant = place >= kAmongConstants;
  const uint32_t offset = place % kAmongConstants;
  const run_file::Bank bank = is_constant ? run.constant_banks[launch.constants] : launch.params();
  const std::vector<types::Variable>& variables =
      is_constant ? typed.constants(run.module_of(launch).id) : typed.arguments(launch.kernel);
  const auto variable = std::ranges::find_if(variables, [offset](const types::Variable& each) {
    return offset >= each.offset && each.may_point_at(offset - each.offset);
  });
  PlaceDescription description{.variable = &*variable, .at = offset - variable->offset};
  if (!is_constant) description.argument = static_cast<uint32_t>(variable - variables.begin());
  description.path =
      variable->name +
      types::field_with_bit({run, *variable, &bank}, uint64_t{description.at} * 8).path;
  description.allocation = bank.pointer_at(offset)->allocation;
  return description;
}

}  // namespace cudatap::diff
