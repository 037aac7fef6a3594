// What a kernel does with its registers that added code must respect.
#pragma once

#include <bitset>
#include <optional>
#include <vector>

#include "cmd/patching/control_flow.h"

namespace cudatap::patching {

using RegisterSet = std::bitset<256>;

// The general ones among them.
RegisterSet set_of(const std::vector<decoding::Registers>& registers);

// At one instruction, before it and after it.
struct RegisterState {
  // A matrix instruction may still be reading or writing these.
  RegisterSet in_flight;
  // Where USETMAXREG may have left the thread with fewer: how many it can use.
  unsigned usable = 255;
  // R1 is being moved by an amount that is not constant, so nothing can be kept below it.
  bool stack_is_moving = false;

  // Returns whether that changed it.
  bool merge(const RegisterState& other);
};

// One for each instruction.
std::vector<RegisterState> register_states(const decoding::Routine& routine,
                                           const ControlFlow& flow, unsigned sm);

// How R1 serves as the stack pointer.
struct Stack {
  // What R1 is always a multiple of, up to 16.
  uint32_t alignment = 16;
  // The bytes below it that the kernel uses.
  uint32_t red_zone = 0;
  // With recursion or alloca, the size that the cubin states is no bound.
  bool may_reach_limit = false;
};

// What it adds to R1. Empty if it writes to R1 anything but that, or the first stack pointer.
std::optional<int32_t> stack_step(const decoding::Decoded& instruction, unsigned sm);

struct RegisterBudget {
  // `count` is the kernel's EIATTR_REGCOUNT.
  RegisterBudget(const decoding::Kernel& kernel, uint32_t count);

  // The hardware keeps the last two of a thread's registers.
  static constexpr unsigned kReserved = 2;

  // The kernel's own are those below `used`. All below `usable` come at no cost in occupancy.
  unsigned used;
  unsigned usable;
  // Empty where R1 is no such thing, or is changed in a way that is not known.
  std::optional<Stack> stack;
};

}  // namespace cudatap::patching
