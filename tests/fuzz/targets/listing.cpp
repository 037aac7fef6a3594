// What nvdisasm prints, down to each instruction's operands and the routine's loops.
#include "cmd/sass/listing.h"

#include "cmd/control_flow/control_flow.h"
#include "cmd/sass/index_values.h"
#include "targets.h"

namespace cudatap::fuzz {

bool fuzz_listing(Bytes input) {
  const unsigned sm = input.size() % 2 == 0 ? 90 : 75;
  std::vector<sass::Function> functions = sass::parse_listing(as_text(input), sm);
  for (sass::Function& function : functions) {
    sass::derive_index_values(function, [](const banks::Operand& literal) {
      return literal.bank == 2 ? std::optional(literal.offset) : std::nullopt;
    });
    decoding::Routine routine{.functions = {{function.name}}};
    for (sass::Instruction& listed : function.instructions) {
      for (const sass::ConstantRead& read : listed.reads) read.resolved();
      routine.instructions.push_back(decoding::decode_instruction(std::move(listed), {}, sm));
      for (const decoding::Operand& operand : routine.instructions.back().operands) {
        require(operand.registers.first + operand.registers.count <= 256, "registers exist");
      }
    }
    const control_flow::Flow flow(routine);
    for (const control_flow::Loop& loop : flow.loops()) {
      require(loop.holds[loop.latches.front()], "a loop holds what leads back to its head");
    }
  }
  return !functions.empty();
}

}  // namespace cudatap::fuzz
