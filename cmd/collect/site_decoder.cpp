#include "cmd/collect/site_decoder.h"

namespace cudatap {

bool SiteDecoder::decode(SegmentRecord& /*record*/, bool /*last_chance*/) {
  return true;
}

std::optional<run::Id> SiteDecoder::site_of_thread(uint32_t /*thread*/) {
  return std::nullopt;
}

std::optional<run::Id> SiteDecoder::site_id(uint32_t /*site*/) {
  return std::nullopt;
}

}  // namespace cudatap
