// Machine code as plain values, parsed from what nvdisasm prints.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cmd/operands/operand.h"

namespace cudatap::sass {

struct SourceLine {
  std::string file;
  uint32_t line = 0;

  bool operator==(const SourceLine&) const = default;
};

struct ConstantRead {
  banks::Operand operand;
  // What its index register holds, where the code before it proves that.
  std::optional<uint32_t> index_value;

  // With a known index added to the offset.
  banks::Operand resolved() const;
};

struct Instruction {
  uint32_t offset = 0;  // In its section
  std::string text;     // "@P0 LDC R2, c[0x0][0x210]"
  std::vector<std::string> labels;
  // Its own line, and then each one at which that was inlined. Empty without line tables.
  std::vector<SourceLine> source;
  std::vector<ConstantRead> reads;
};

struct Function {
  std::string name;  // Mangled. $KERNEL$NAME for a copy that the compiler put behind a kernel
  std::string section;
  std::vector<Instruction> instructions;

  std::string readable_name() const;
};

// Leaves out the lines that it does not know, and the operands that it cannot read.
std::vector<Function> parse_listing(std::string_view text, unsigned sm);

}  // namespace cudatap::sass
