#include "cmd/replay/variables.h"

#include <fmt/core.h>

#include "cmd/cubin_edit/cubin_editor.h"
#include "cmd/declarations/mangled.h"
#include "cmd/other_code/namesake.h"
#include "cmd/replay_plan/captured_memory.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/module_code.h"
#include "common/cubin/reach.h"
#include "common/cubin/symbol_names.h"

namespace cudatap::replay {
namespace {

bool was_saved(const run::SavedLaunch& saved, const run::SavedVariable& variable) {
  return saved_extent(saved, variable.address, variable.size) == variable.size;
}

std::string spoken(const std::string& name) {
  return printable(declarations::readable_name(name));
}

class Counterparts {
 public:
  Counterparts(Planned& planned, bool is_other) : planned_(planned), is_other_(is_other) {}

  // Null where the code keeps its own. That is told if it `is_used`.
  const run::SavedVariable* of(const Variable& variable, bool is_constant, bool is_used) const {
    // The tables and strings of one compilation are not those of another.
    if (variable.size == 0 || (is_other_ && is_compiler_made(variable.name))) return nullptr;
    const run::SavedVariable* recorded = find(variable.name, is_constant);
    if (!is_used && (recorded == nullptr || recorded->size != variable.size)) return nullptr;
    if (recorded == nullptr) {
      if (is_compiler_made(variable.name)) return nullptr;
      planned_.notes.push_back(spoken(variable.name) +
                               " is not in the recording, and has its initial value");
      return nullptr;
    }
    if (recorded->size != variable.size) {
      throw Error(fmt::format("{} has {} in that code, and had {} in the recording",
                              spoken(variable.name), count_of(variable.size, "byte"),
                              grouped(recorded->size)));
    }
    if (was_saved(*planned_.plan.saved, *recorded)) return recorded;
    if (is_used) throw Error(fmt::format("it uses {}, which was not saved", spoken(variable.name)));
    return nullptr;
  }

 private:
  const run::SavedVariable* find(const std::string& name, bool is_constant) const {
    const std::vector<run::SavedVariable>& all = planned_.plan.saved->variables;
    auto found = std::ranges::find(all, name, &run::SavedVariable::name);
    if (found == all.end() && is_other_) {
      std::vector<std::string> names;
      for (const run::SavedVariable& each : all) {
        if (each.is_constant == is_constant) names.push_back(each.name);
      }
      found = std::ranges::find(all, other_code::namesake(name, names).value_or(""),
                                &run::SavedVariable::name);
    }
    return found != all.end() && found->is_constant == is_constant ? &*found : nullptr;
  }

  Planned& planned_;
  bool is_other_;
};

}  // namespace

std::vector<VariableValue> recorded_constants(const Plan& plan) {
  std::vector<VariableValue> constants;
  for (const run::SavedVariable& variable : plan.saved->variables) {
    if (!variable.is_constant || variable.size > kBankSize || !was_saved(*plan.saved, variable))
      continue;
    constants.push_back({variable.name, read_saved(*plan.saved, plan.folder, Moment::before,
                                                   variable.address, variable.size)});
  }
  return constants;
}

void connect_variables(const ByteBuffer& cubin, bool is_other,
                       const std::vector<VariableValue>& constants, Planned& planned) {
  Plan& plan = planned.plan;
  const std::unique_ptr<ModuleCode> module = read_cubin(cubin);
  const KernelCode code = module->kernel(plan.kernel).value();
  const Cubin index(cubin);
  const Reach reach = reach_of(index, index.find_kernel(plan.kernel).value());
  const Counterparts counterparts(planned, is_other);
  if (is_other && reach.calls_through_pointer) {
    planned.doubts.emplace_back(
        "it calls through pointers, and those that are in memory are for the recorded code");
  }

  for (const Variable& variable : module->constants()) {
    const run::SavedVariable* recorded = counterparts.of(variable, true, code.may_read_constants);
    if (recorded == nullptr) continue;
    const auto value = std::ranges::find(constants, recorded->name, &VariableValue::name);
    if (value != constants.end()) plan.constants.push_back({variable.name, value->bytes});
  }

  // Tying changes the cubin, so it is left as it is wherever that will do.
  plan.cubin = cubin;
  std::map<std::string, uint64_t> addresses;
  bool uses_any = false;
  // A probe or a debugger may ask for any. Libraries have empty objects of one byte in each module.
  bool has_data = false;
  for (const Variable& variable : module->globals()) {
    const bool is_named = std::ranges::count(code.globals, variable.name, &Variable::name) != 0;
    const run::SavedVariable* recorded = counterparts.of(variable, false, is_named);
    if (recorded == nullptr) continue;
    addresses.emplace(variable.name, recorded->address);
    uses_any |= is_named || reach.indexes_address_bank;
    has_data |= variable.size > 1 && !is_compiler_made(variable.name);
  }
  if (!uses_any && !has_data) return;
  try {
    cubin_edit::CubinEditor editor(cubin, plan.kernel);
    editor.tie_for_good(addresses);
    plan.cubin = editor.write();
  } catch (const Error& failure) {
    const std::string cause = printable(failure.what());
    if (uses_any) throw Error("its variables cannot be put at their recorded addresses: " + cause);
    planned.notes.push_back("the variables that it does not use have their initial values: " +
                            cause);
  }
}

}  // namespace cudatap::replay
