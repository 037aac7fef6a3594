// A kernel's machine code as text, with its constant operands explained in the margin.
#pragma once

#include "cmd/banks/bank_map.h"
#include "cmd/render/page.h"
#include "cmd/sass/disassembly.h"

namespace cudatap::render {

// Which launch and kernel it is, where its code and types are from, and what to beware of.
void add_sass_heading(const banks::BankMap& map, const std::string& cubin_place,
                      const sass::SourceFiles& sources, Page& page);

// Of that, only where its code and types are from.
void add_sass_origins(const banks::BankMap& map, const std::string& cubin_place,
                      const sass::SourceFiles& sources, Page& page);

// "// from.width = 640". Empty unless it reads a constant bank.
std::string sass_margin(const sass::Instruction& instruction, const banks::BankMap& map);

// Each instruction is a row. With no `map`, the margin stays empty.
void add_sass_function(const sass::Function& function, const sass::SourceFiles& sources,
                       const banks::BankMap* map, Page& page);

}  // namespace cudatap::render
