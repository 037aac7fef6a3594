// How to get from a frame of machine code to its caller's, as the code's unwind table says.
//
// The C++ runtime's unwinder searches and interprets that table anew for each frame of each stack.
// Nearly all frames have a rule of one simple form, which can be kept by the return address.
#pragma once

#include <cstdint>
#include <optional>

namespace cudatap {

// A frame's registers, as they are when its call returns.
struct FrameRegisters {
  uintptr_t return_address;
  uintptr_t rsp;
  uintptr_t rbp;

  // Those of the function that calls this one.
  [[gnu::noinline]] static FrameRegisters of_caller();
};

struct FrameRule {
  // The caller's stack pointer is this far above rsp, or rbp. The return address lies just below.
  int32_t size = 0;
  // Where the caller's rbp is, from its stack pointer. 0 while it is still in the register.
  int16_t saved_rbp = 0;
  bool is_from_rbp = false;
  bool is_outermost = false;

  FrameRegisters caller_of(const FrameRegisters& frame) const {
    const uintptr_t rsp = (is_from_rbp ? frame.rbp : frame.rsp) + size;
    const auto word_at = [rsp](intptr_t offset) {
      return *reinterpret_cast<const uintptr_t*>(rsp + offset);
    };
    return {word_at(-intptr_t{sizeof rsp}), rsp, saved_rbp != 0 ? word_at(saved_rbp) : frame.rbp};
  }
};

// Empty where there is no table, or the rule has another form, as for a signal's frame. Call it
// within a LoaderWalk.
std::optional<FrameRule> frame_rule_at(uintptr_t return_address);

}  // namespace cudatap
