// The value of a variable in one launch, as text.
#pragma once

#include <string>
#include <string_view>

#include "cmd/types/field.h"
#include "cmd/types/typed_run.h"

namespace cudatap::types {

// "10", "allocation 0 + 0x10", "{x = 1, y = 2}", or for bytes with no type "0x0000000a (as int
// 10)". The value must have its bytes.
std::string format_field(const Value& value, const Field& field);

// Why a launch lacks `size` bytes at `at` of the argument with this index. Empty if it has them.
std::string why_missing(const run_file::Run& run, const run_file::Launch& launch, size_t index,
                        const Variable& argument, uint32_t at, uint32_t size);

// "host DWARF"
std::string_view source_in_words(run::Source source);

// Where the names and types of a kernel's arguments and constants come from: "from host DWARF;
// names from the source". Empty if it has none of either.
std::string sources_of(const TypedRun& typed, run::Id kernel);

// "c[0x0][0x210]"
std::string format_operand(uint32_t bank, uint32_t offset);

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
