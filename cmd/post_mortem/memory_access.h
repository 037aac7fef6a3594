// The memory operand of an instruction that faulted.
#pragma once

#include "cmd/post_mortem/rewind.h"
#include "cmd/records/faults.h"

namespace cudatap::post_mortem {

// Null where it has none that a fault of this kind can be about.
const decoding::Operand* address_in(const decoding::Decoded& code, std::string_view kind);

// Those of shared and local memory have 32 bits.
bool has_narrow_address(const decoding::Operand& operand);

std::optional<uint64_t> address_from(const decoding::Operand& operand,
                                     const std::function<Word(Register)>& value_of);

// The parameters lie at `parameter_base` in bank 0.
run::FaultedAccess describe_access(const decoding::Decoded& code, const decoding::Operand& operand,
                                   Rewind& rewind, const Sources& sources, uint64_t parameter_base,
                                   size_t parameter_bytes);

Word word_at(Bytes bytes, uint64_t offset);

// The word of blockDim or gridDim that bank 0 has at `offset`.
Word launch_size_at(unsigned sm, uint32_t offset, const run::Dimensions& grid,
                    const run::Dimensions& block);

}  // namespace cudatap::post_mortem
