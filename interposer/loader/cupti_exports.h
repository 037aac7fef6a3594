// The CUPTI calls with which a program starts to profile itself.
#pragma once

namespace cudatap {

bool claims_cupti(const char* name);

}  // namespace cudatap
