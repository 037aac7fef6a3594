// From a cubin back to its PTX, and from that to another cubin.
#pragma once

#include "cmd/other_code/other_code.h"

namespace cudatap::other_code {

// The PTX that -lineinfo, -G and Triton leave in a cubin, if it compiles to the same kernels and
// variables. If this ptxas made the cubin, it must also give the same instructions. Throws Error if
// there is such a text, and no ptxas.
std::optional<ByteBuffer> ptx_in_cubin(Bytes cubin);

// `code` with its `ptx`, which comes from its cubin if need be. Throws Error if there is none.
// `whose` names the code in that message: "the recorded code".
Code with_ptx(Code code, const std::string& whose);

// Compiles `code.ptx` with the options that its cubin was made with, and then `options`.
Code recompiled(const Code& code, unsigned sm, const std::vector<std::string>& options);

}  // namespace cudatap::other_code
