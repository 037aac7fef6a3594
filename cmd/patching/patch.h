// Adds the code of probes to a kernel. No instruction of the kernel changes what it does, and as
// many blocks fit on a multiprocessor as before.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cmd/computation/computation.h"
#include "cmd/cubin_edit/cubin_editor.h"
#include "cmd/decoding/decoded.h"

namespace cudatap::patching {

// One probe at one instruction. Sites with the same condition should share its tree.
struct Site {
  // Indices into decoding::Kernel
  uint32_t routine = 0;
  uint32_t instruction = 0;
  // A truth value, or null for always. The instruction's own guard is no part of it. If it reads a
  // register `after`, the whole record is written after the instruction.
  computation::NodeRef condition;
  std::vector<computation::NodeRef> before;
  // Only these may read registers `after`, and they read no others.
  std::vector<computation::NodeRef> after;
  // The first thread that matches stops, once the first part of its record is written.
  bool breaks = false;
  // In each launch, the lowest thread that matches logs its first match, and few others log at all.
  bool is_sampled = false;
};

struct Patch {
  // One for each site: why it was skipped, or empty. Equal causes have equal words.
  std::vector<std::string> skipped;
  // The offset in bank 0 of probe_log::ExtraParameter.
  uint32_t extra_parameter = 0;
  // Whether the code reads its `ranges`.
  bool reads_ranges = false;
  // Whether the probes read `__constant__` variables, which the kernel itself may not.
  bool reads_constants = false;
  // The bytes that it needs below a stack whose size is the context's limit.
  uint32_t more_stack = 0;
};

// In the log, sites[i] has the number `first_site + i`. Throws Error if none of the kernel can be
// patched, with the reason.
Patch patch_kernel(cubin_edit::CubinEditor& editor, const decoding::Kernel& kernel,
                   std::span<const Site> sites, uint32_t first_site);

}  // namespace cudatap::patching
