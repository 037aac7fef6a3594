// All that a module's cubin and its host file add to the records of the module and its kernels.
#pragma once

#include <optional>
#include <string>

#include "cmd/debug_info/declarer.h"
#include "cmd/records/records.h"
#include "common/cubin/cubin.h"

namespace cudatap::inspect {

// Nothing here throws for bad input. Damage becomes a remark, and that part stays unknown.
class Inspector {
 public:
  // `cubin` may be empty, and must outlive this.
  Inspector(Bytes cubin, const std::optional<debug_info::HostImage>& host,
            debug_info::HostFiles& files);

  // The bank offsets and the types of its constants.
  void describe(run::Module& module);
  // The layout of its banks, and the names and types of its parameters.
  void describe(run::Kernel& kernel);

 private:
  std::string damage_;
  std::optional<Cubin> cubin_;
  debug_info::Declarer declarer_;
};

}  // namespace cudatap::inspect
