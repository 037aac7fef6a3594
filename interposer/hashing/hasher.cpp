#include "interposer/hashing/hasher.h"

namespace cudatap {

Hasher::Hasher(const Recording& recording, const Driver& /*driver*/, Series& /*calls*/,
               Series& /*late*/, Contexts& /*contexts*/, uint32_t /*process*/)
    : is_on_(recording.control().hash != 0) {}

std::shared_ptr<const PointedBuffers> Hasher::buffers_now(Bytes /*parameters*/) {
  return nullptr;
}

HashedLaunch::HashedLaunch(Hasher& /*hasher*/, const LaunchToHash& /*launch*/) {}

void HashedLaunch::returned(CUresult /*result*/) const {}

}  // namespace cudatap
