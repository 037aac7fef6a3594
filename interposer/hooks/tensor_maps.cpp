// The hooks of the calls that encode TMA descriptors, whose bytes tell nothing by themselves.

#include <algorithm>

#include "interposer/capture/recorder.h"
#include "interposer/hooks/hooks.h"

namespace cudatap::hooks {
namespace {

struct TensorShape {
  CUtensorMapDataType type;
  cuuint32_t rank;
  void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
};

struct TensorAccess {
  const cuuint32_t* element_strides;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

template <class From, class To, size_t kMost>
void copy_up_to(const From* from, size_t count, std::array<To, kMost>& to) {
  std::copy_n(from, std::min(count, kMost), to.begin());
}

// Only after the driver has accepted the pointers.
segment::TensorMap common_part(const CUtensorMap* map, TensorMapKind kind, const TensorShape& shape,
                               const TensorAccess& access) {
  segment::TensorMap record{.kind = kind,
                            .rank = shape.rank,
                            .address = address_of(shape.address),
                            .data_type = shape.type,
                            .interleave = access.interleave,
                            .swizzle = access.swizzle,
                            .l2_promotion = access.promotion,
                            .oob_fill = access.fill};
  static_assert(sizeof *map == sizeof record.bytes);
  std::memcpy(record.bytes.data(), map, sizeof *map);
  copy_up_to(shape.sizes, shape.rank, record.global_dim);
  copy_up_to(shape.strides, shape.rank - 1, record.global_strides);
  copy_up_to(access.element_strides, shape.rank, record.element_strides);
  return record;
}

}  // namespace

void encode_tiled(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                  void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                  const cuuint32_t* box, const cuuint32_t* element_strides,
                  CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                  CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  if (!call.succeeds()) return;
  segment::TensorMap record =
      common_part(map, TensorMapKind::tiled, {type, rank, address, sizes, strides},
                  {element_strides, interleave, swizzle, promotion, fill});
  copy_up_to(box, rank, record.box_dim);
  call.recorder().calls.append(record);
}

void encode_im2col(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                   void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                   const int* lower, const int* upper, cuuint32_t channels, cuuint32_t pixels,
                   const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                   CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                   CUtensorMapFloatOOBfill fill) {
  if (!call.succeeds()) return;
  segment::TensorMap record =
      common_part(map, TensorMapKind::im2col, {type, rank, address, sizes, strides},
                  {element_strides, interleave, swizzle, promotion, fill});
  copy_up_to(lower, rank - 2, record.lower_corner);
  copy_up_to(upper, rank - 2, record.upper_corner);
  record.channels_per_pixel = channels;
  record.pixels_per_column = pixels;
  call.recorder().calls.append(record);
}

void encode_im2col_wide(Call& call, CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank,
                        void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                        int lower, int upper, cuuint32_t channels, cuuint32_t pixels,
                        const cuuint32_t* element_strides, CUtensorMapInterleave interleave,
                        CUtensorMapIm2ColWideMode mode, CUtensorMapSwizzle swizzle,
                        CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  if (!call.succeeds()) return;
  segment::TensorMap record =
      common_part(map, TensorMapKind::im2col_wide, {type, rank, address, sizes, strides},
                  {element_strides, interleave, swizzle, promotion, fill});
  record.lower_corner[0] = lower;
  record.upper_corner[0] = upper;
  record.channels_per_pixel = channels;
  record.pixels_per_column = pixels;
  record.mode = mode;
  call.recorder().calls.append(record);
}

}  // namespace cudatap::hooks
