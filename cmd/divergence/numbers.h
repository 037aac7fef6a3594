// Arithmetic on the bits of numbers, as the GPU does it.
#pragma once

#include <optional>

#include "cmd/divergence/story.h"

namespace cudatap::divergence {

bool is_real(run::TypeKind kind);
uint32_t size_of_real(run::TypeKind kind);

// How many steps from one floating-point number to the other. Of packed ones, the most. Empty
// unless both are finite, and of one kind.
std::optional<uint64_t> ulps_between(const Number& a, const Number& b);

// Whether two computations are unlikely to give these bits by chance. Small integers and round
// floats turn up everywhere.
bool is_telling(uint64_t bits, uint32_t size);

// These take floats of 4 bytes or doubles of 8, and round to nearest.
uint64_t rounded_product(uint64_t a, uint64_t b, uint32_t size);
uint64_t rounded_sum(uint64_t a, uint64_t b, uint32_t size);
uint64_t fused_sum(uint64_t a, uint64_t b, uint64_t addend, uint32_t size);

}  // namespace cudatap::divergence
