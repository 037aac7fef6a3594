#include "cmd/replay/planning.h"

#include <fmt/core.h>

#include "cmd/assignments/assignments.h"
#include "cmd/blobs/blobs.h"
#include "cmd/other_code/compilers.h"
#include "cmd/other_code/recompile.h"
#include "cmd/replay/variables.h"
#include "cmd/run_file/beside.h"
#include "cmd/run_file/host_memory.h"
#include "cmd/types/value.h"
#include "cmd/wording/counts.h"
#include "common/base/error.h"
#include "common/base/printable.h"
#include "common/cubin/module_code.h"

namespace cudatap::replay {
namespace {

constexpr size_t kLargestPtx = size_t{1} << 30;

// A GPU also runs the code of earlier chips of its family, unless that is for one chip alone.
bool runs_on(Bytes cubin, unsigned sm) {
  const unsigned built = read_cubin(cubin)->sm();
  return built == sm ||
         (built / 10 == sm / 10 && built < sm && !other_code::is_arch_specific(cubin));
}

bool has_runnable_cubin(const other_code::Code& code, unsigned sm) {
  return !code.cubin.empty() && runs_on(code.cubin, sm);
}

other_code::Code recorded_code(const Subject& subject) {
  const run_file::Run& run = subject.typed.run();
  const run::Module& module = run.module_of(subject.launch);
  other_code::Code code{.kernel = run.kernels[subject.launch.kernel].name};
  if (subject.saved.ptx) {
    code.ptx =
        blobs::read(run_file::folder_beside_run(subject.run_path), *subject.saved.ptx, kLargestPtx);
  }
  if (!module.cubin.empty() || !code.ptx) {
    code.cubin = run_file::read_kept_cubin(run, subject.run_path, module);
  }
  return code;
}

other_code::Code chosen_code(other_code::Code recorded, const Changes& changes, unsigned sm) {
  if (changes.code) {
    return other_code::load(
        {*changes.code, recorded.kernel, changes.kernel, sm,
         has_runnable_cubin(recorded, sm) && other_code::is_arch_specific(recorded.cubin),
         changes.compiler_options});
  }
  if (changes.kernel) throw Error("--kernel chooses among the kernels of --code, so it needs that");
  if (recorded.cubin.empty()) {
    recorded.cubin = other_code::compile_ptx(recorded.ptx.value(), sm, changes.compiler_options);
    return recorded;
  }
  const bool fits = runs_on(recorded.cubin, sm);
  if (fits && changes.compiler_options.empty()) return recorded;
  const std::string whose =
      fits ? "the recorded code"
           : fmt::format("this GPU is sm_{}, and the recorded code, for sm_{},", sm,
                         read_cubin(recorded.cubin)->sm());
  return other_code::recompiled(other_code::with_ptx(std::move(recorded), whose), sm,
                                changes.compiler_options);
}

std::string sizes_in(const std::vector<run::Parameter>& layout) {
  std::string text;
  for (const run::Parameter& parameter : layout) {
    text += (text.empty() ? "" : ", ") + std::to_string(parameter.size);
  }
  return layout.empty() ? "no parameters" : "parameters of " + text + " bytes";
}

// The offsets may differ: the driver places each argument.
void check_parameters(const other_code::Code& code, const std::vector<run::Parameter>& recorded) {
  const auto slots = read_cubin(code.cubin)->parameters(code.kernel);
  if (!slots) throw Error("its cubin has no such kernel");
  std::vector<run::Parameter> layout;
  for (const ParameterSlot& slot : *slots) layout.push_back({slot.offset, slot.size});
  if (std::ranges::equal(layout, recorded, {}, &run::Parameter::size, &run::Parameter::size))
    return;
  throw Error(fmt::format("the kernel of that code has {}, and the recorded one {}",
                          sizes_in(layout), sizes_in(recorded)));
}

void take_configuration(const run_file::Run& run, const run_file::Launch& launch, Plan& plan) {
  plan.grid = launch.grid;
  plan.block = launch.block;
  plan.shared = launch.shared;
  plan.is_cooperative = launch.api == LaunchApi::cooperative;
  // The others only schedule it among other work.
  for (const run::Attribute& attribute : run.details[launch.details].attributes) {
    const auto number = [&attribute](const char* field) {
      const auto found = attribute.fields.find(field);
      const double value = found != attribute.fields.end() ? found->second : 0;
      return static_cast<uint32_t>(std::clamp<double>(value, 0, UINT32_MAX));
    };
    if (attribute.name == "cooperative") plan.is_cooperative |= number("value") != 0;
    if (attribute.name == "cluster_dimension" && number("x") != 0) {
      plan.cluster = {number("x"), number("y"), number("z")};
    }
  }
  const Bytes params = launch.params().bytes;
  plan.params.assign(params.begin(), params.end());
  const auto& layout = run.kernels[launch.kernel].params;
  if (!layout ||
      (!layout->empty() && uint64_t{layout->back().offset} + layout->back().size > params.size())) {
    throw Error("the run does not have all of its parameters");
  }
  plan.layout = *layout;
}

void change_configuration(const Changes& changes, Planned& planned) {
  Plan& plan = planned.plan;
  const auto change = [&planned](const char* name, auto& value, const auto& wanted, auto text_of) {
    if (!wanted || *wanted == value) return;
    planned.changes.push_back(fmt::format("{} {} -> {}", name, text_of(value), text_of(*wanted)));
    value = *wanted;
  };
  change("grid", plan.grid, changes.grid, types::format_dimensions);
  change("block", plan.block, changes.block, types::format_dimensions);
  change("shared memory", plan.shared, changes.shared, grouped);
}

// Some GPUs can read any memory of the host. Within a struct of unknown type, such a word is
// nearly always a leftover.
void doubt_host_pointers(const Subject& subject, Planned& planned) {
  const run_file::Bank bank = subject.launch.params();
  const auto& host = run_file::host_memory_of(subject.typed.run(), subject.launch);
  const std::vector<types::Variable>& arguments = subject.typed.arguments(subject.launch.kernel);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const types::Variable& argument = arguments[i];
    const auto leads_to_host = [&](uint32_t at) {
      return argument.may_point_at(at) && argument.pointer_at(bank, at) == nullptr &&
             host.range_of(bank.word_at(argument.offset + at)) != nullptr;
    };
    if (std::ranges::any_of(argument.address_offsets(), leads_to_host) ||
        (argument.size == run_file::kAddressSize && leads_to_host(0))) {
      planned.unsaved.push_back(
          fmt::format("argument {} points to ordinary memory of the host, which is not saved", i));
    }
  }
}

}  // namespace

unsigned recorded_sm(const Subject& subject) {
  const run_file::Run& run = subject.typed.run();
  return run.context_of(subject.launch).sm.value_or(run.module_of(subject.launch).sm.value_or(0));
}

other_code::Code code_to_run(const Subject& subject, const Changes& changes, unsigned sm) {
  return chosen_code(recorded_code(subject), changes, sm);
}

Planned make_plan(const Subject& subject, const Changes& changes, unsigned sm) {
  Planned planned{
      {.saved = &subject.saved, .folder = run_file::folder_beside_run(subject.run_path), .sm = sm}};
  Plan& plan = planned.plan;
  take_configuration(subject.typed.run(), subject.launch, plan);
  for (const std::string& doubt : subject.saved.doubts) {
    planned.doubts.push_back(printable(doubt));
  }
  for (const std::string& doubt : subject.saved.unsaved) {
    planned.unsaved.push_back(printable(doubt));
  }
  doubt_host_pointers(subject, planned);
  planned.doubts.insert(planned.doubts.end(), planned.unsaved.begin(), planned.unsaved.end());

  const other_code::Code recorded = recorded_code(subject);
  const other_code::Code& code = planned.code = chosen_code(recorded, changes, sm);
  check_parameters(code, plan.layout);
  planned.notes = code.notes;
  const bool is_other = code.cubin != recorded.cubin || code.kernel != recorded.kernel;
  if (changes.code) {
    planned.changes.push_back("the code of " + printable(*changes.code));
  } else if (!changes.compiler_options.empty()) {
    planned.changes.emplace_back("the code, compiled again from its PTX");
  } else if (is_other) {
    planned.doubts.push_back(fmt::format(
        "the code was compiled again from its PTX, since the run has no cubin for sm_{}", sm));
  }
  if (!is_other && sm != recorded_sm(subject)) {
    planned.notes.push_back(
        fmt::format("it was recorded on sm_{}, and this GPU is sm_{}", recorded_sm(subject), sm));
  }

  std::vector<VariableValue> constants = recorded_constants(plan);
  for (const std::string& assignment : changes.assignments) {
    planned.changes.push_back(
        assignments::apply(assignment, subject.typed, subject.launch, plan.params, constants));
  }
  change_configuration(changes, planned);
  plan.kernel = code.kernel;
  connect_variables(code.cubin, is_other, constants, planned);
  return planned;
}

}  // namespace cudatap::replay
