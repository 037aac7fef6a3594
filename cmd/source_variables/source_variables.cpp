#include "cmd/source_variables/source_variables.h"

#include <algorithm>

#include "cmd/debug_info/code_scopes.h"
#include "cmd/debug_info/type_reader.h"
#include "cmd/declarations/mangled.h"
#include "cmd/source_variables/function_values.h"
#include "cmd/source_variables/objects.h"
#include "common/base/error.h"
#include "common/cubin/find_section.h"

namespace cudatap::source_variables {
namespace {

using control_flow::Flow;
using debug_info::AddressClass;
using debug_info::Die;

constexpr uint64_t kDynamicSharedAlignment = 16;

bool declares_variable(const Die& entry) {
  return entry.tag() == DW_TAG_variable || entry.tag() == DW_TAG_formal_parameter;
}

// Of one in a namespace, even DW_AT_name is mangled.
std::string scoped_name_of(const Die& entry) {
  const std::string_view mangled = entry.linkage_name();
  return "::" + declarations::readable_name(std::string(mangled.empty() ? entry.name() : mangled));
}

std::vector<Piece> words_of_number(uint64_t value, uint32_t size) {
  std::vector<Piece> pieces;
  for (uint32_t at = 0; at < std::min(size, 8U); at += 4) {
    pieces.push_back(
        {at, std::min(size - at, 4U), computation::number(static_cast<uint32_t>(value >> 8 * at))});
  }
  return pieces;
}

// A constant is read in aligned words.
std::vector<Piece> words_of_parameter(uint64_t address, uint32_t size) {
  std::vector<Piece> pieces;
  for (uint32_t at = 0, step = 0; at < size; at += step) {
    step = 4;
    while (step > size - at || (address + at) % step != 0) step /= 2;
    pieces.push_back(
        {at, step,
         computation::make(
             {.operation = computation::Operation::constant, .bits = address + at, .size = step})});
  }
  return pieces;
}

}  // namespace

struct SourceVariables::State {
  struct Spot {
    uint32_t routine = 0;
    uint32_t index = 0;
  };

  State(Bytes cubin, const decoding::Kernel& code, std::map<std::string, uint64_t> known)
      : kernel(code),
        addresses(std::move(known)),
        elf(cubin),
        scopes(debug_info::CodeScopes::open(cubin, elf)) {}

  const sass::Instruction& listed_at(Spot spot) const {
    return kernel.routines[spot.routine].instructions[spot.index].listed;
  }

  // The innermost first, up to a function: one that is inlined sees nothing of its caller's.
  std::vector<Die> scopes_at(Spot spot) {
    std::vector<Die> all =
        scopes->at(kernel.routines[spot.routine].section, listed_at(spot).offset);
    std::ranges::reverse(all);
    const auto function = std::ranges::find_if(
        all, [](const Die& scope) { return scope.tag() != DW_TAG_lexical_block; });
    if (function != all.end()) all.erase(std::next(function), all.end());
    return all;
  }

  const std::vector<Die>& variables_in(const Die& scope) {
    const auto [found, is_new] = declared.try_emplace(scope.key());
    if (is_new) {
      std::ranges::copy_if(scope.children(), std::back_inserter(found->second), declares_variable);
    }
    return found->second;
  }

  FunctionValues& values_in(uint32_t index) {
    return functions.try_emplace(index, elf, kernel.routines[index]).first->second;
  }

  // How the instruction's line lies to the variable's declaration.
  std::partial_ordering line_against(const Die& entry, Spot spot) const {
    const std::vector<sass::SourceLine>& source = listed_at(spot).source;
    const std::optional<debug_info::SourcePlace> place = entry.place();
    if (entry.tag() != DW_TAG_variable || source.empty() || !place ||
        place->path != source[0].file) {
      return std::partial_ordering::unordered;
    }
    return source[0].line <=> place->line;
  }

  // All `extern __shared__` arrays start behind the kernel's own shared memory.
  std::optional<uint64_t> shared_address(const Die& entry, const Part& part) const {
    const std::optional<uint32_t> own = find_section(elf, ".nv.shared." + kernel.name);
    if (part.size == 0) {
      const uint64_t end = own ? elf.section(*own).size : 0;
      const uint64_t start = (end + kDynamicSharedAlignment - 1) & ~(kDynamicSharedAlignment - 1);
      return start == part.value ? std::optional(start) : std::nullopt;
    }
    const auto symbol = std::ranges::find(elf.symbols(), entry.linkage_name(), &Symbol::name);
    return symbol == elf.symbols().end() ? std::nullopt : std::optional(symbol->value);
  }

  void add_fixed_place(const Die& entry, const Part& part, Variable& variable) const {
    const auto add = [&](uint64_t address, computation::Space space) {
      variable.pieces = {
          {0, part.size, computation::number(address, computation::Scalar::u64), space}};
    };
    variable.why_missing = "the debug information does not tell its address in this kernel";
    const AddressClass space = address_class_of(entry);
    if (space == AddressClass::parameter) {
      variable.pieces = words_of_parameter(part.value, part.size);
    } else if (space == AddressClass::shared) {
      if (const auto address = shared_address(entry, part))
        add(*address, computation::Space::shared);
    } else if (space == AddressClass::global) {
      const auto found = addresses.find(std::string(entry.linkage_name()));
      if (found != addresses.end()) add(found->second, computation::Space::global);
    }
  }

  // A reference is still its address.
  Variable locate(const Die& entry, Spot spot) {
    Variable variable{types.read(entry.type())};
    if (!variable.type) return {.why_missing = "the debug information does not describe its type"};
    if (const std::optional<uint64_t> value = entry.number(DW_AT_const_value)) {
      variable.pieces = words_of_number(*value, variable.type->size);
      return variable;
    }
    const std::optional<Part> part = fixed_part_of(entry, variable.type->size);
    if (part && part->kind == Part::Kind::address) {
      add_fixed_place(entry, *part, variable);
    } else if (part) {
      // What an earlier pass of a loop has stored was another object's.
      const bool is_declared_here = std::is_eq(line_against(entry, spot));
      values_in(spot.routine)
          .add_frame(*part, spot.index,
                     is_declared_here ? Flow::Loops::once : Flow::Loops::repeated, variable);
    } else {
      values_in(spot.routine).add_registers(entry, spot.index, variable);
    }
    return variable;
  }

  Variable referent_of(Variable variable) {
    if (!variable.type || !types.is_reference(*variable.type)) return variable;
    return pointed_to(variable, types.pointee_of(*variable.type));
  }

  std::optional<Variable> this_in(const Die& function, Spot spot) {
    const std::vector<Die>& all = variables_in(function);
    const auto entry = std::ranges::find(all, std::string_view("this"), &Die::name);
    return entry == all.end() ? std::nullopt : std::optional(locate(*entry, spot));
  }

  // The object of `this`. In a lambda that is the closure, which may lead to another in turn.
  std::vector<Variable> objects_around(const Die& function, Spot spot) {
    std::vector<Variable> objects;
    for (std::optional<Variable> self = this_in(function, spot); self && self->type;
         self = member_of(objects.back(), "this")) {
      debug_info::check_depth(static_cast<int>(objects.size()));
      // [*this] captures the object itself.
      objects.push_back(self->type->kind == run::TypeKind::pointer
                            ? pointed_to(*self, types.pointee_of(*self->type))
                            : *self);
    }
    return objects;
  }

  bool is_still_as_passed(const Die& scope, const Die& entry, Spot spot) {
    if (spot.routine != 0 || scope.tag() != DW_TAG_subprogram ||
        entry.tag() != DW_TAG_formal_parameter) {
      return false;
    }
    const std::vector<debug_info::Location> all = entry.locations();
    return values_in(0).is_in_prologue(spot.index) ||
           (all.size() == 1 && !all[0].range && all[0].operations.size() == 1);
  }

  std::optional<Variable> find_in_object(const Die& function, Spot spot, const std::string& name) {
    for (const Variable& object : objects_around(function, spot)) {
      if (const std::optional<Variable> member = member_of(object, name))
        return referent_of(*member);
    }
    return std::nullopt;
  }

  // Those of the module. Its other variables are found by their symbols, with or without -G.
  const std::vector<Die>& shared_variables() {
    if (module_shared) return *module_shared;
    std::vector<Die> all;
    for (const Die& unit : scopes->units()) {
      std::ranges::copy_if(variables_in(unit), std::back_inserter(all), [](const Die& entry) {
        return address_class_of(entry) == AddressClass::shared;
      });
    }
    return module_shared.emplace(std::move(all));
  }

  std::optional<Variable> find_shared(const Die& unit, Spot spot, const std::string& name) {
    std::map<std::string, Die> fitting;
    for (const Die& entry : shared_variables()) {
      if (entry.unit().key() != unit.key()) continue;
      const std::string scoped = scoped_name_of(entry);
      if (entry.name() == name || scoped == name || scoped.ends_with("::" + name)) {
        fitting.emplace(scoped, entry);
      }
    }
    if (fitting.empty()) return std::nullopt;
    const auto& [first, entry] = *fitting.begin();
    Variable variable = locate(entry, spot);
    variable.full_name = first;
    if (fitting.size() > 1) {
      variable.pieces.clear();
      variable.why_missing = "it may be `" + first + "` or `" + fitting.rbegin()->first + '`';
    }
    return variable;
  }

  std::optional<Variable> find(Spot spot, const std::string& name) {
    const std::vector<Die> around = scopes_at(spot);
    if (around.empty()) return std::nullopt;
    if (name == "this") {
      const std::optional<Variable> captured = find_in_object(around.back(), spot, name);
      return captured ? captured : this_in(around.back(), spot);
    }
    std::optional<Variable> declared_later;
    for (const Die& scope : around) {
      for (const Die& entry : variables_in(scope)) {
        if (entry.name() != name) continue;
        if (std::is_lt(line_against(entry, spot))) {
          declared_later = {types.read(entry.type()), {}, "it is declared further down"};
          continue;
        }
        Variable variable = locate(entry, spot);
        const bool is_lost =
            values_in(spot.routine).is_in_prologue(spot.index) || variable.pieces.empty();
        if (is_lost && is_still_as_passed(scope, entry, spot)) return std::nullopt;
        return referent_of(std::move(variable));
      }
    }
    if (auto member = find_in_object(around.back(), spot, name)) return member;
    if (auto shared = find_shared(around.back().unit(), spot, name)) return shared;
    return declared_later ? std::optional(referent_of(*declared_later)) : std::nullopt;
  }

  std::vector<std::string> names_at(Spot spot) {
    std::vector<std::string> names;
    const std::vector<Die> around = scopes_at(spot);
    if (around.empty()) return names;
    for (const Die& scope : around) {
      for (const Die& entry : variables_in(scope)) names.emplace_back(entry.name());
    }
    for (const Variable& object : objects_around(around.back(), spot)) {
      if (object.type) add_member_names(*object.type, names);
    }
    for (const Die& entry : shared_variables()) names.emplace_back(entry.name());
    std::erase(names, "");
    return names;
  }

  const decoding::Kernel& kernel;
  std::map<std::string, uint64_t> addresses;
  CubinElf elf;
  std::unique_ptr<debug_info::CodeScopes> scopes;
  debug_info::TypeReader types;
  // By routine.
  std::map<uint32_t, FunctionValues> functions;
  // By scope.
  std::map<Die::Key, std::vector<Die>> declared;
  std::optional<std::vector<Die>> module_shared;
};

SourceVariables::SourceVariables(Bytes cubin, const decoding::Kernel& kernel,
                                 std::map<std::string, uint64_t> addresses) {
  try {
    state_ = std::make_unique<State>(cubin, kernel, std::move(addresses));
    if (!state_->scopes) state_.reset();
  } catch (const Error&) {
    state_.reset();
  }
}

SourceVariables::~SourceVariables() = default;

bool SourceVariables::has_any() const {
  return state_ != nullptr;
}

std::optional<Variable> SourceVariables::find(uint32_t routine, uint32_t instruction,
                                              const std::string& name) {
  try {
    return state_ ? state_->find({routine, instruction}, name) : std::nullopt;
  } catch (const Error& error) {
    return Variable{.why_missing =
                        std::string("cannot read the debug information: ") + error.what()};
  }
}

std::vector<std::string> SourceVariables::names_at(uint32_t routine, uint32_t instruction) {
  try {
    return state_ ? state_->names_at({routine, instruction}) : std::vector<std::string>();
  } catch (const Error&) {
    return {};
  }
}

bool SourceVariables::is_inlined(uint32_t routine, uint32_t instruction) {
  try {
    const std::vector<Die> around =
        state_ ? state_->scopes_at({routine, instruction}) : std::vector<Die>();
    return !around.empty() && around.back().tag() == DW_TAG_inlined_subroutine;
  } catch (const Error&) {
    return true;
  }
}

run::TypeRef SourceVariables::pointee_of(const run::Type& pointer) {
  try {
    return state_ ? state_->types.pointee_of(pointer) : nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace cudatap::source_variables
