#include "interposer/sites/call_sites.h"

namespace cudatap {

SiteRef CallSites::note(uint32_t /*thread*/) {
  return {};
}

}  // namespace cudatap
