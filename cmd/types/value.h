// The value of a variable in one launch, as text.
#pragma once

#include <string>
#include <vector>

#include "cmd/types/typed_run.h"

namespace cudatap::types {

// A part of a variable that reads as one value: a scalar whole, anything else word by word.
struct Piece {
  uint32_t at = 0;
  uint32_t size = 0;
};

inline constexpr uint32_t kWordSize = 4;

std::vector<Piece> pieces_of(const Variable& variable, const run_file::Bank& bank);

// "10", "0.25", "allocation 0 + 0x10", or for bytes with no type "0x0000000a (as int 10)".
std::string format_piece(const run_file::Run& run, const Variable& variable,
                         const run_file::Bank& bank, Piece piece);

// "null", "allocation 0 + 0x10 (freed)", or the address and that it is in no known allocation.
std::string format_address(const run_file::Run& run, uint64_t address,
                           const run_file::Pointer* pointer);

// "cluster_dimension", or "id 99" for one that the recorder did not know.
std::string attribute_name(const run::Attribute& attribute);
// "x 2, y 1, z 1"
std::string format_attribute(const run_file::Run& run, const run_file::LaunchDetails& details,
                             size_t index);

// "128x1x1"
std::string format_dimensions(const run::Dimensions& dimensions);
// "CUDA_SUCCESS", or "never returned".
std::string format_result(run::Result result);

}  // namespace cudatap::types
