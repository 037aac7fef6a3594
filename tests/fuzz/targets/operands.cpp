// What people paste into `cudatap bank`.
#include "cmd/operands/operand.h"
#include "targets.h"

namespace cudatap::fuzz {

bool fuzz_operands(Bytes input) {
  const std::string_view text = as_text(input);
  return succeeds([text] {
    for (const unsigned sm : {50, 90}) {
      size_t end = 0;
      for (const banks::Operand& operand : banks::operands_in(text, sm)) {
        require(end <= operand.begin && operand.begin < operand.end && operand.end <= text.size(),
                "operands stand in the text, one after the other");
        require(operand.bank.value_or(0) < 32 && operand.width <= 16,
                "an instruction could have the bank and the width");
        end = operand.end;
      }
    }
  });
}

}  // namespace cudatap::fuzz
