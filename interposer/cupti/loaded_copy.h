// The copy of CUPTI that the process has loaded, for code that cannot include CUPTI's headers.
#pragma once

namespace cudatap {

// Its handle, or null.
void* loaded_cupti();

}  // namespace cudatap
