// The kernel that `doctor` records, and what it is launched with.
#pragma once

#include <array>
#include <cstdint>

namespace cudatap::doctor {

inline constexpr const char* kKnownKernel = "cudatap_doctor";
inline constexpr const char* kKnownConstant = "weights";
inline constexpr uint32_t kKnownBlocks = 2;
inline constexpr uint32_t kKnownBlockSize = 32;

// It is PTX, so that any GPU runs it.
inline constexpr const char* kKnownPtx = R"(.version 6.3
.target sm_50
.address_size 64
.const .align 4 .u32 weights[2];
.visible .entry cudatap_doctor(.param .u64 out, .param .u32 start, .param .u64 wide)
{
  .reg .u32 %index, %block, %x, %factor, %mask, %low, %high;
  .reg .u64 %out, %wide;

  mov.u32 %index, %tid.x;
  mov.u32 %block, %ctaid.x;
  mad.lo.u32 %index, %block, 32, %index;
  ld.param.u64 %out, [out];
  ld.param.u32 %x, [start];
  ld.param.u64 %wide, [wide];
  mov.b64 {%low, %high}, %wide;
  ld.const.u32 %factor, [weights];
  ld.const.u32 %mask, [weights+4];
  add.u32 %x, %x, %index;
  xor.b32 %mask, %mask, %high;
  mad.lo.u32 %x, %x, %factor, %mask;
  cvta.to.global.u64 %out, %out;
  mad.wide.u32 %out, %index, 4, %out;
  st.global.u32 [%out], %x;
  ret;
}
)";

struct KnownLaunch {
  uint32_t start;
  uint64_t wide;
  std::array<uint32_t, 2> weights;

  uint32_t result_of(uint32_t thread) const {
    return (start + thread) * weights[0] + (weights[1] ^ static_cast<uint32_t>(wide >> 32));
  }
};

// All values differ, so that one launch's cannot pass for the other's.
inline constexpr std::array<KnownLaunch, 2> kKnownLaunches{{
    {10, 0x0123456789abcdef, {3, 0xc0ffee01}},
    {15, 0xfedcba9876543210, {7, 0xdecade02}},
}};

}  // namespace cudatap::doctor
