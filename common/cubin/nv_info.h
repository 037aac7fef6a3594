// Reads the attribute records of .nv.info sections. Damaged input throws Error.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "common/base/bytes.h"
#include "common/cubin/module_code.h"

namespace cudatap {

// cuobjdump prints these with the prefix EIATTR_.
enum class InfoAttribute : uint8_t {
  param_cbank = 0x0a,
  kparam_info = 0x17,
  regcount = 0x2f,
  indirect_branch_targets = 0x34,
  cta_per_cluster = 0x3d,
  kparam_info_v2 = 0x45,
  syscall_offsets = 0x46,
  blocks_are_clusters = 0x5b,
};

struct InfoRecord {
  InfoAttribute attribute;
  uint16_t value;  // The size of the payload, where there is one
  Bytes payload;
};

std::vector<InfoRecord> info_records(Bytes section);

// From a kernel's own section, in the order of declaration.
std::vector<ParameterSlot> parameter_slots(Bytes function_info);

// From a function's own section: where its code calls into the driver, as for printf. Ascending.
std::vector<uint32_t> system_call_offsets(Bytes function_info);

// From the module's section, by the function's symbol index.
std::unordered_map<uint32_t, uint32_t> register_counts(Bytes module_info);

}  // namespace cudatap
