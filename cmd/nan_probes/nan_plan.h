// The sites of `run --nan` in one kernel: where a NaN leaves it, and where that can have begun.
#pragma once

#include <memory>

#include "cmd/nan_probes/numbers.h"
#include "cmd/probe_plan/plan.h"
#include "cmd/records/nan.h"

namespace cudatap::nan_probes {

// What the sites of a kernel have in common.
struct WatchedKernel {
  struct Unseen {
    std::string instruction;
    ValueId value = 0;
  };

  // Mangled
  std::string name;
  ValueGraph graph;
  // Instructions that can make a NaN, and can have no site.
  std::vector<Unseen> unseen;
};

// What the records of one site mean.
struct Watch {
  struct Part {
    Number number;
    ValueId value = 0;
    // Its place among the record's words: those from after the instruction, if it is a result.
    uint32_t word = 0;
    // In bytes, from the start of what is loaded or stored.
    uint32_t offset = 0;
    // The code also allows that it is an integer.
    bool is_doubtful = false;
    // Only what else has been in the same memory suggests that it is none.
    bool is_far_fetched = false;
  };

  std::shared_ptr<const WatchedKernel> kernel;
  run::NanRole role = run::NanRole::stored;
  std::vector<Part> parts;
  // It is the start of a division by 0 or by inf, whose NaN is still to come. Of floats, the
  // dividend is known to be the same.
  bool is_division = false;
  // Its NaN need not have begun there, or need not be used: as in a product of matrices, whose
  // factors other threads hold, or in a register that is set ahead of need.
  bool is_vague = false;
};

struct NanPlan {
  // It has no sites if the kernel stores no floating point.
  probe_plan::Plan plan;
  // One for each site.
  std::vector<Watch> watches;
};

NanPlan plan_nan_watch(const decoding::Kernel& code);

}  // namespace cudatap::nan_probes
