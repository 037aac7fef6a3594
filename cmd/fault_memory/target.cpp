#include "cmd/fault_memory/target.h"

#include <fmt/core.h>

#include <set>

#include "cmd/declarations/library_types.h"
#include "cmd/declarations/mangled.h"
#include "cmd/run_file/faults.h"
#include "cmd/types/field.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"

namespace cudatap::fault_memory {
namespace {

std::optional<uint64_t> whole_number(const std::string& text) {
  char* end = nullptr;
  const uint64_t number = std::strtoull(text.c_str(), &end, text.starts_with("0x") ? 16 : 10);
  return !text.empty() && text[0] >= '0' && text[0] <= '9' && *end == '\0' ? std::optional(number)
                                                                           : std::nullopt;
}

size_t argument_named(const std::vector<types::Variable>& arguments, const std::string& name,
                      uint64_t launch) {
  const auto named = std::ranges::find(arguments, name, &types::Variable::name);
  const uint64_t index =
      whole_number(name).value_or(name.empty() ? arguments.size() : named - arguments.begin());
  if (index < arguments.size()) return index;
  std::string names;
  for (const types::Variable& each : arguments) {
    if (!each.name.empty()) names += (names.empty() ? ": " : ", ") + each.name;
  }
  throw Error(fmt::format("launch {} has no argument '{}'; it has {}, numbered from 0{}", launch,
                          name, count_of(arguments.size(), "argument"), names));
}

std::string pointers_in(const types::Value& value) {
  std::string paths;
  value.variable.for_each_pointer(*value.bank, [&](const run_file::Pointer& pointer) {
    paths += (paths.empty() ? "" : ", ") +
             types::field_with_bit(value, uint64_t{pointer.at - value.variable.offset} * 8).path;
  });
  return paths;
}

// Where a struct has its one pointer.
std::optional<uint32_t> only_pointer_in(const types::Value& value) {
  std::vector<uint32_t> places;
  value.variable.for_each_pointer(*value.bank, [&](const run_file::Pointer& pointer) {
    if (pointer.unread == 0) places.push_back(pointer.at - value.variable.offset);
  });
  const bool is_struct = value.variable.size > run_file::kAddressSize;
  return is_struct && places.size() == 1 ? std::optional(places[0]) : std::nullopt;
}

// The names of `variables` are mangled.
Target variable_named(const std::vector<Target>& variables, const std::string& symbol,
                      const char* owner) {
  std::vector<Target> found;
  std::set<std::string> names;
  for (const Target& variable : variables) {
    const std::string readable = declarations::readable_name(variable.name);
    names.insert(readable);
    const bool is_new = std::ranges::none_of(found, [&](const Target& each) {
      return each.process == variable.process && each.address == variable.address;
    });
    if (is_new &&
        (variable.name == symbol || readable == symbol || readable.ends_with("::" + symbol))) {
      found.push_back(variable);
    }
  }
  if (found.size() == 1) {
    found[0].name = declarations::readable_name(found[0].name);
    return found[0];
  }
  std::string list;
  if (found.empty()) {
    constexpr size_t kListed = 12;
    size_t count = 0;
    for (const std::string& name : names)
      list += count++ < kListed ? (list.empty() ? "; it has " : ", ") + name : "";
    throw Error(fmt::format("{} has no variable named '{}'{}{}", owner, symbol, list,
                            count > kListed ? " and more" : ""));
  }
  for (const Target& each : found) {
    list += fmt::format("{}{} in process {}", list.empty() ? "" : ", ", each.name, each.process);
  }
  throw Error(fmt::format(
      "several variables are named '{}': {}; give the mangled name, or a --launch of that process",
      symbol, list));
}

}  // namespace

run::TypeRef pointee_of(const run::Type* pointer) {
  if (pointer == nullptr || pointer->kind != run::TypeKind::pointer) return nullptr;
  const size_t star = pointer->name.rfind('*');
  return star != std::string::npos ? declarations::library_type(pointer->name.substr(0, star))
                                   : nullptr;
}

Target argument_target(const types::TypedRun& typed, const run_file::Launch& launch,
                       const std::string& argument, bool may_be_given_back) {
  const run_file::Run& run = typed.run();
  const std::vector<types::Variable>& arguments = typed.arguments(launch.kernel);
  const size_t split = std::min(argument.find_first_of(".[+"), argument.size());
  const size_t index = argument_named(arguments, argument.substr(0, split), launch.n);
  const types::Variable& variable = arguments[index];
  const run_file::Bank bank = launch.params();
  const types::Value value{run, variable, &bank};
  const std::string path = argument.substr(split);
  const std::string name =
      variable.name.empty()
          ? fmt::format("argument {}{} of launch {}", index, path, launch.n)
          : fmt::format("argument {} ({}{}) of launch {}", index, variable.name, path, launch.n);
  types::Field field{.type = variable.type.get(), .size = variable.size};
  if (path.starts_with('+')) {
    const uint64_t offset = whole_number(path.substr(1)).value_or(variable.size);
    if (offset >= variable.size)
      throw Error(fmt::format("'{}' is no offset in an argument of {}", path,
                              count_of(variable.size, "byte")));
    field = {.at = static_cast<uint32_t>(offset), .size = run_file::kAddressSize};
  } else if (!path.empty()) {
    field = types::find_field(variable, path);
  } else if (const std::optional<uint32_t> at = only_pointer_in(value)) {
    field = {.at = *at, .size = run_file::kAddressSize};
    const auto scalar = types::scalar_with_bit(variable, uint64_t{*at} * 8);
    if (scalar) field.type = scalar->type;
  }
  const run_file::Pointer* pointer =
      field.size == run_file::kAddressSize ? variable.pointer_at(bank, field.at) : nullptr;
  if (pointer == nullptr) {
    const std::string paths = variable.size > run_file::kAddressSize ? pointers_in(value) : "";
    throw Error(name + " is no pointer into an allocation" +
                (paths.empty() ? "" : "; add one of these to its number: " + paths));
  }
  const run::Allocation& allocation = run.allocations[pointer->allocation];
  if (pointer->freed != 0 && !(may_be_given_back && allocation.kind == AllocationKind::tensor))
    throw Error(name + " points to memory that had been freed");
  const uint64_t offset = run.offset_in(allocation.id, bank.word_at(pointer->at));
  return {run.process_of(launch),   allocation.id, allocation.address + offset,
          allocation.size - offset, name,          pointee_of(field.type)};
}

Target symbol_target(const types::TypedRun& typed, const run_file::Launch* launch,
                     const std::string& symbol) {
  const run_file::Run& run = typed.run();
  std::vector<Target> variables;
  for (const run::Allocation& allocation : run.allocations) {
    const run::Id process = run.threads[allocation.thread].process;
    const bool is_candidate = launch != nullptr ? process == run.process_of(*launch)
                                                : run_file::core_dump_of(run, process) != nullptr;
    if (allocation.name.empty() || !is_candidate) continue;
    variables.push_back(
        {process, allocation.id, allocation.address, allocation.size, allocation.name});
  }
  return variable_named(variables, symbol, "the run");
}

Target variable_target(const types::TypedRun& typed, const run_file::Launch& launch,
                       const run::SavedLaunch& saved, const std::string& symbol) {
  std::vector<Target> variables;
  variables.reserve(saved.variables.size());
  for (const run::SavedVariable& variable : saved.variables) {
    variables.push_back({typed.run().process_of(launch), std::nullopt, variable.address,
                         variable.size, variable.name});
  }
  Target target = variable_named(variables, symbol, "the kernel's module");
  target.name += fmt::format(" of launch {}", launch.n);
  return target;
}

}  // namespace cudatap::fault_memory
