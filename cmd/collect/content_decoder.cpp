#include "cmd/collect/content_decoder.h"

namespace cudatap {

bool ContentDecoder::decode(SegmentRecord& /*record*/, bool /*last_chance*/) {
  return true;
}

}  // namespace cudatap
