#include "cmd/commands/sass.h"

#include <memory>

#include "cmd/chosen_kernel/chosen_kernel.h"
#include "cmd/log/log.h"
#include "cmd/render/output.h"
#include "cmd/render/sass/sass_json.h"
#include "cmd/render/sass/sass_text.h"
#include "common/base/error.h"
#include "common/base/printable.h"

namespace cudatap {
namespace {

// Null if the banks are unknown. The code alone is still worth printing.
std::unique_ptr<banks::BankMap> map_if_known(const ChosenKernel& chosen) {
  try {
    return std::make_unique<banks::BankMap>(chosen.typed(), chosen.kernel(), chosen.launch(),
                                            chosen.initial_constants());
  } catch (const Error& error) {
    log::warning(printable(error.what()));
    return nullptr;
  }
}

}  // namespace

int sass_command(const SassArguments& arguments) {
  const ChosenKernel chosen(arguments.choice);
  const Bytes cubin = chosen.cubin();
  const std::unique_ptr<banks::BankMap> map = map_if_known(chosen);
  const sass::Disassembly code =
      sass::disassemble(cubin, chosen.typed().run().kernels[chosen.kernel()].name,
                        arguments.choice.file, [&map](const banks::Operand& operand) {
                          return map ? map->literal_word(operand) : std::nullopt;
                        });
  render::Output output;
  render::Page page(render::wants_colour());
  if (map && arguments.json) {
    for (const std::string& remark : map->remarks()) log::warning(printable(remark));
  } else if (map) {
    render::add_sass_heading(*map, chosen.cubin_place(), code.sources, page);
  }
  for (const sass::Function& function : code.functions) {
    if (arguments.json) {
      for (size_t i = 0; i < function.instructions.size() && !output.closed(); ++i) {
        output.write(
            render::instruction_json(function, function.instructions[i], code.sources, map.get()));
      }
    } else if (!output.closed()) {
      render::add_sass_function(function, code.sources, map.get(), page);
      output.write(page.take());
    }
  }
  output.flush();
  return 0;
}

}  // namespace cudatap
