// Each file that includes this has a table of its own.
#pragma once

constexpr int kTableSize = 16;

static __constant__ float table[kTableSize];

void upload_in_other_file(const float* values);
