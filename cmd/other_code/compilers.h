// Runs ptxas and nvcc. All of it throws Error, with what the compiler said.
#pragma once

#include <string>
#include <vector>

#include "common/base/bytes.h"

namespace cudatap::other_code {

// For a GPU of `sm`, with line tables. `options` are those of ptxas, and -G stands for its -g.
ByteBuffer compile_ptx(Bytes ptx, unsigned sm, std::vector<std::string> options);

// A .cu file, with line tables. `architecture` is as in "sm_90a", and `options` may override it.
ByteBuffer compile_source(const std::string& path, const std::string& architecture,
                          const std::vector<std::string>& options);

// Throws Error if there is none at all.
void require_ptxas();

}  // namespace cudatap::other_code
