// What the NAME of an assignment stands for.
#pragma once

#include "cmd/types/field.h"
#include "cmd/types/typed_run.h"

namespace cudatap::assignments {

struct Place {
  const types::Variable* variable = nullptr;
  // Null for an argument.
  const run::ConstantSymbol* symbol = nullptr;
  // Of the variable: "cfg", or "arg1" where it has none.
  std::string name;
  // After "+0x8" it has no type and no size, and the value decides how far it reaches.
  types::Field field;
};

// `text` is a name, "argK" or "K", and then a path. Throws Error, and says what there is.
Place find_place(std::string_view text, const types::TypedRun& typed,
                 const run_file::Launch& launch);

}  // namespace cudatap::assignments
