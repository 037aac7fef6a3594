// Finds the constant operands in what people paste, and how much of the bank each one reads.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudatap::banks {

// How an instruction takes the bits. It is unknown for one that only moves or masks them.
enum class ReadAs {
  unknown,
  integer,
  half,      // Two of them, at a width of 4
  bfloat16,  // The same
  float32,
  float64,
  float64_high,  // The upper word of a double
  handle,        // Of a texture or a surface
};

struct Operand {
  std::optional<uint32_t> bank;  // Empty for cx[UR4][0x20]
  uint32_t offset = 0;           // Masked to 16 bits, and moved by a selector such as .H1 or .B2
  std::string index;             // "R4", "UR4", or empty: RZ and URZ count as none
  std::string symbol;            // c[`((own + 0x8))] of unlinked code: bank 3, `offset` from this
  uint32_t width = 0;            // Bytes that are read; 0 if neither opcode nor selector tells
  ReadAs read_as = ReadAs::unknown;
  size_t begin = 0;  // Where it stands in the text, without a sign or bars
  size_t end = 0;
  // What the code before it suggests that `index` holds when all subscripts are 0.
  std::optional<uint32_t> index_base;
};

// Every constant operand in `text`: a bare one, or lines from nvdisasm, cuobjdump, cuda-gdb or
// Nsight Compute. Up to sm_89 a texture or surface instruction names its handle by the number of a
// word in bank 0, and that counts too. `sm` matters for the few opcodes that changed with sm_70.
// Throws Error for what starts like an operand and is none, such as c[3] or c[i][j].
std::vector<Operand> operands_in(std::string_view text, unsigned sm = 70);

}  // namespace cudatap::banks
