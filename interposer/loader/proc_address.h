// The hook of cuGetProcAddress, through which the CUDA runtime finds every other entry point.
#pragma once

#include "interposer/hooks/call.h"

namespace cudatap::hooks {

void get_proc_address(Call& call, const char* name, void** address, int version, cuuint64_t flags,
                      CUdriverProcAddressQueryResult* status = nullptr);

}  // namespace cudatap::hooks
