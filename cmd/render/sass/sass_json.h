// The `--json` rendering of machine code. Scripts rely on its fields: docs/sass.md lists them.
#pragma once

#include <string>

#include "cmd/banks/bank_map.h"
#include "cmd/sass/disassembly.h"

namespace cudatap::render {

// One object, with its line break. With no `map`, the operands have no entries.
std::string instruction_json(const sass::Function& function, const sass::Instruction& instruction,
                             const sass::SourceFiles& sources, const banks::BankMap* map);

}  // namespace cudatap::render
