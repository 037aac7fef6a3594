#include "interposer/state/host_memory.h"

namespace cudatap {

void HostMemory::before_launch() {}

}  // namespace cudatap
