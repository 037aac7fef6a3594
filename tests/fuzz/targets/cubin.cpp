// A cubin: its tables, code, banks and DWARF, and the copy that probes change.
#include "cmd/bank_layout/bank_layout.h"
#include "cmd/cubin_edit/cubin_editor.h"
#include "cmd/cubin_edit/tying.h"
#include "cmd/debug_info/line_program.h"
#include "cmd/debug_info/ptx_lines.h"
#include "cmd/debug_info/register_map.h"
#include "cmd/inspect/inspector.h"
#include "module_questions.h"

namespace cudatap::fuzz {
namespace {

void inspect_as_the_collector_does(Bytes input, const ModuleCode& code) {
  debug_info::HostFiles no_files;
  inspect::Inspector inspector(input, std::nullopt, no_files);
  run::Module module;
  for (const Variable& constant : code.constants()) {
    module.constants.push_back(
        {.name = constant.name, .size = static_cast<uint32_t>(constant.size)});
  }
  require(succeeds([&] { inspector.describe(module); }), "damage becomes a remark");
  for (const std::string& name : first_kernels(code)) {
    run::Kernel kernel{.name = name};
    succeeds([&] {
      const std::vector<ParameterSlot> slots = *code.parameters(name);
      kernel.params.emplace();
      for (const auto [offset, size] : slots) kernel.params->push_back({offset, size});
    });
    require(succeeds([&] { inspector.describe(kernel); }), "damage becomes a remark");
    for (const run::Declaration& parameter : kernel.declarations) {
      require(!parameter.type || run::flaw_in(*parameter.type).empty(), "a type has no flaw");
    }
  }
}

void read_lines(const Cubin& cubin, const Symbol& kernel) {
  succeeds([&] { debug_info::line_sequences(cubin.elf(), ".debug_line", kernel.section); });
  succeeds([&] { debug_info::register_ranges(cubin.elf(), kernel.name); });
  succeeds([&] {
    const debug_info::PtxLines lines(cubin.elf(), kernel.section);
    lines.text_of(lines.line_at(lines.body_start()));
  });
}

void edit(Bytes input, const ModuleCode& code, const Symbol& kernel) {
  cubin_edit::CubinEditor editor(input, std::string(kernel.name));
  cubin_edit::Addresses addresses;
  for (const Variable& variable : code.globals()) addresses[variable.name] = 0x7f0000000000;
  editor.tie_variables(addresses);
  editor.tie_constants();
  editor.add_parameter(sizeof(uint64_t));
  editor.raise_register_count(64);
  editor.add_stack(16);
  editor.note_moves(kernel.section, {{0, 16}});
  cubin_edit::noted_ties(editor.write());
}

}  // namespace

bool fuzz_cubin(Bytes input) {
  return succeeds([input] {
    const std::unique_ptr<ModuleCode> code = read_cubin(input);
    question(*code, input);
    inspect_as_the_collector_does(input, *code);
    const Cubin cubin(input);
    if (cubin.kernels().empty()) return;
    const uint32_t kernel = cubin.kernels().front();
    succeeds([&] { bank_sizes(cubin, kernel); });
    read_lines(cubin, cubin.elf().symbol(kernel));
    succeeds([&] { edit(input, *code, cubin.elf().symbol(kernel)); });
  });
}

}  // namespace cudatap::fuzz
