#include "cmd/assignments/place.h"

#include <fmt/format.h>

#include "cmd/assignments/numbers.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/trimmed.h"

namespace cudatap::assignments {
namespace {

constexpr size_t kMostVariablesListed = 40;

struct NamedVariable {
  Place place;
  std::string_view path;
};

// What follows `name` in `text`, if that is a path or nothing.
std::optional<std::string_view> path_after(std::string_view name, std::string_view text) {
  if (name.empty() || !text.starts_with(name)) return std::nullopt;
  const std::string_view path = trimmed(text.substr(name.size()));
  return path.empty() || path.find_first_of(".[+") == 0 ? std::optional(path) : std::nullopt;
}

std::string name_of_argument(const std::vector<types::Variable>& arguments, size_t index) {
  return arguments[index].name.empty() ? fmt::format("arg{}", index) : arguments[index].name;
}

std::optional<NamedVariable> find_argument(std::string_view text,
                                           const std::vector<types::Variable>& arguments) {
  // An argument that the source calls arg1 is that one, wherever it stands.
  for (const bool by_number : {false, true}) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      auto path = path_after(by_number ? std::to_string(i) : arguments[i].name, text);
      if (by_number && !path) path = path_after(fmt::format("arg{}", i), text);
      if (path) return {{{&arguments[i], nullptr, name_of_argument(arguments, i)}, *path}};
    }
  }
  return std::nullopt;
}

std::optional<NamedVariable> find_constant(std::string_view text, const run::Module& module,
                                           const std::vector<types::Variable>& constants) {
  if (text.starts_with("::")) text.remove_prefix(2);
  for (const bool without_scope : {false, true}) {
    std::vector<NamedVariable> found;
    std::string names;
    for (size_t i = 0; i < constants.size(); ++i) {
      std::string_view name = constants[i].name;
      // With no scope, this wraps round to 0.
      if (without_scope) name.remove_prefix(name.rfind(':') + 1);
      auto path = path_after(name, text);
      if (!path) path = path_after(module.constants[i].name, text);
      if (!path) continue;
      found.push_back({{&constants[i], &module.constants[i], constants[i].name}, *path});
      names += fmt::format("{}{} ({})", names.empty() ? "" : ", ", constants[i].name,
                           module.constants[i].name);
    }
    if (found.size() > 1) {
      throw Error("several constants have that name. Give its scope or its mangled name: " + names);
    }
    if (!found.empty()) return found.front();
  }
  return std::nullopt;
}

std::string listed_variables(std::vector<std::string> names) {
  if (names.size() > kMostVariablesListed) {
    names[kMostVariablesListed] = grouped(names.size() - kMostVariablesListed) + " more";
    names.resize(kMostVariablesListed + 1);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

[[noreturn]] void refuse_name(std::string_view text, uint64_t launch,
                              const std::vector<types::Variable>& arguments,
                              const std::vector<types::Variable>& constants) {
  std::vector<std::string> names;
  names.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) names.push_back(name_of_argument(arguments, i));
  std::string has = names.empty() ? "no arguments" : "the arguments " + listed_variables(names);
  names.clear();
  for (const types::Variable& constant : constants) names.push_back(constant.name);
  has += names.empty() ? ", and no constants" : ", and the constants " + listed_variables(names);
  if (std::ranges::count(arguments, "", &types::Variable::name) != 0) {
    has += ". For the names of arguments build with -g, or give --signature";
  }
  throw Error(fmt::format("launch {} has nothing named '{}'. It has {}", launch,
                          text.substr(0, text.find_first_of(".[+")), has));
}

}  // namespace

Place find_place(std::string_view text, const types::TypedRun& typed,
                 const run_file::Launch& launch) {
  const run::Id module = typed.run().kernels[launch.kernel].module;
  const std::vector<types::Variable>& arguments = typed.arguments(launch.kernel);
  std::optional<NamedVariable> named = find_argument(text, arguments);
  if (!named) named = find_constant(text, typed.run().modules[module], typed.constants(module));
  if (!named) refuse_name(text, launch.n, arguments, typed.constants(module));

  Place& place = named->place;
  const size_t plus = named->path.find('+');
  place.field = types::find_field(*place.variable, trimmed(named->path.substr(0, plus)));
  if (plus == std::string_view::npos) return place;
  const std::string_view digits = trimmed(named->path.substr(plus + 1));
  const std::optional<WholeNumber> offset = whole_number_in(digits);
  if (!offset || offset->is_negative || offset->magnitude >= place.field.size) {
    throw Error(fmt::format("'{}' is no offset in {}{}, which has {}", digits, place.name,
                            place.field.path, count_of(place.field.size, "byte")));
  }
  const auto bytes = static_cast<uint32_t>(offset->magnitude);
  place.field = {types::Field::Role::untyped, fmt::format("{}+{:#x}", place.field.path, bytes),
                 nullptr, place.field.at + bytes};
  return place;
}

}  // namespace cudatap::assignments
