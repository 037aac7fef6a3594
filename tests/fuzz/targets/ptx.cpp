// A module that the driver compiles.
#include "module_questions.h"

namespace cudatap::fuzz {

bool fuzz_ptx(Bytes input) {
  return succeeds([input] { question(*read_ptx(as_text(input)), input); });
}

}  // namespace cudatap::fuzz
