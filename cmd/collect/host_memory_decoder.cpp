#include "cmd/collect/host_memory_decoder.h"

namespace cudatap {

bool HostMemoryDecoder::decode(SegmentRecord& /*record*/, bool /*last_chance*/) {
  return true;
}

}  // namespace cudatap
