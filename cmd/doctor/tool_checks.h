// The programs of the CUDA toolkit.
#pragma once

#include <set>

#include "cmd/doctor/report.h"
#include "cmd/doctor/trials.h"

namespace cudatap::doctor {

// It adds a cubin of the known kernel for each architecture to `cubins`.
Check check_ptxas(Trials& trials, const std::set<unsigned>& sms, std::vector<std::string>& cubins);
Check check_nvcc(Trials& trials, const std::set<unsigned>& sms);
// With no cubins it is only started.
Check check_nvdisasm(Trials& trials, const std::vector<std::string>& cubins);
Check check_cuda_gdb(Trials& trials);

}  // namespace cudatap::doctor
