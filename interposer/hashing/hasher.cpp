#include "interposer/hashing/hasher.h"

namespace cudatap {

struct Hasher::State {};

Hasher::Hasher(const Recording& recording, const Driver&, Series&, Series&, Contexts&, uint32_t)
    : state_(recording.control().hash != 0 ? std::make_unique<State>() : nullptr) {}
Hasher::~Hasher() = default;

void Hasher::follow(Modules&) {}
void Hasher::allocated(const segment::Allocation&) {}
void Hasher::context_ended(uint32_t) {}
void Hasher::unloading(const LoadedImage*) {}
std::shared_ptr<const PointedBuffers> Hasher::buffers_now(Bytes) {
  return nullptr;
}

HashedLaunch::HashedLaunch(Hasher&, const LaunchToHash&) {}
void HashedLaunch::returned(CUresult) const {}

HashedWrite::HashedWrite(Hasher&, const segment::Copy&, const StreamRef&, const PointedBuffers*) {}
HashedWrite::HashedWrite(Hasher&, const segment::Memset&, const StreamRef&, const PointedBuffers*) {
}
void HashedWrite::returned(CUresult) const {}

}  // namespace cudatap
