// Scenarios of TMA descriptors.

#include <cstring>

#include "gpu.h"

namespace {

struct Tiles {
  int count;
  CUtensorMap first;
  CUtensorMap second;
};

constexpr cuuint64_t kSizes[] = {256, 128, 16};
constexpr cuuint64_t kStrides[] = {1024, 131072};
constexpr cuuint32_t kEveryElement[] = {1, 1, 1};

CUtensorMap tiled(CUdeviceptr tensor, cuuint32_t rows) {
  CUtensorMap map;
  const cuuint32_t box[] = {32, rows};
  CHECK(cuTensorMapEncodeTiled(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, reinterpret_cast<void*>(tensor), kSizes, kStrides,
      box, kEveryElement, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

void add_im2col(CUdeviceptr tensor, Tiles& tiles) {
  const int lower[] = {-1};
  const int upper[] = {-2};
  CHECK(cuTensorMapEncodeIm2col(&tiles.first, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 3,
                                reinterpret_cast<void*>(tensor), kSizes, kStrides, lower, upper, 32,
                                16, kEveryElement, CU_TENSOR_MAP_INTERLEAVE_NONE,
                                CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA));
  CHECK(cuTensorMapEncodeIm2colWide(
      &tiles.second, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, reinterpret_cast<void*>(tensor), kSizes,
      kStrides, -3, -4, 32, 16, kEveryElement, CU_TENSOR_MAP_INTERLEAVE_NONE,
      CU_TENSOR_MAP_IM2COL_WIDE_MODE_W, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
}

}  // namespace

// ROWS OFFSET: launches with fresh descriptors of each kind, then with one whose address was
// replaced, and then with one that was tampered with.
SCENARIO(descriptors) {
  start();
  CUfunction kernel = function(load(), "descriptors");
  const CUdeviceptr tensor = allocate(kSizes[2] * kStrides[1]);
  Tiles tiles;
  std::memset(&tiles, 0, sizeof tiles);
  tiles.count = 2;
  add_im2col(tensor, tiles);
  launch(kernel, tiled(tensor, number(0, 16)), tiles);

  CUtensorMap map = tiled(tensor, number(0, 16));
  CHECK(cuTensorMapReplaceAddress(&map, reinterpret_cast<void*>(tensor + number(1, 256))));
  launch(kernel, map, tiles);

  map.opaque[15] = 1;
  launch(kernel, map, tiles);
  CHECK(cuCtxSynchronize());
}
