// TMA descriptors. As a real one does, each starts with its tensor's address, and the rest follows
// from the other arguments alone.

#include <array>
#include <cstring>

#include "common/base/hash.h"
#include "tests/stand_in_driver/entry.h"

namespace stand_in {
namespace {

constexpr cuuint32_t kHighestRank = 5;

template <class... Rest>
void encode(CUtensorMap* map, void* address, cuuint32_t rank, const cuuint64_t* sizes,
            const cuuint64_t* strides, Rest... rest) {
  require(map != nullptr && rank >= 1 && rank <= kHighestRank && sizes != nullptr &&
          strides != nullptr);
  const uint64_t numbers[] = {rank, sizes[0], sizes[rank - 1], rank > 1 ? strides[0] : 0,
                              static_cast<uint64_t>(rest)...};
  const cudatap::Hash hash = cudatap::hash_of(cudatap::bytes_of(numbers));
  // The real driver sets bit 85 for some tensors, and this one for all.
  const std::array<uint64_t, 16> words = {reinterpret_cast<uint64_t>(address), 1 << 21, hash.low};
  std::memcpy(map, words.data(), sizeof *map);
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

ENTRY(cuTensorMapEncodeTiled, , 12000, 12,
      [](CUtensorMap* map, auto type, auto rank, void* address, auto sizes, auto strides, auto box,
         auto, auto, auto swizzle, auto, auto) {
        encode(map, address, rank, sizes, strides, type, box[0], box[rank - 1], swizzle);
      });

ENTRY(cuTensorMapEncodeIm2col, , 12000, 15,
      [](CUtensorMap* map, auto type, auto rank, void* address, auto sizes, auto strides,
         auto lower, auto upper, auto channels, auto pixels, auto...) {
        encode(map, address, rank, sizes, strides, type, lower[0], upper[0], channels, pixels);
      });

ENTRY(cuTensorMapEncodeIm2colWide, , 12080, 16,
      [](CUtensorMap* map, auto type, auto rank, void* address, auto sizes, auto strides, int lower,
         int upper, auto...) { encode(map, address, rank, sizes, strides, type, lower, upper); });

ENTRY(cuTensorMapReplaceAddress, , 12000, 2,
      [](CUtensorMap* map, void* address) { std::memcpy(map, &address, sizeof address); });
