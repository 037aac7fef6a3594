// The variables in which launchers tell a process its rank.
#pragma once

#include <array>

namespace cudatap {

// The innermost launcher's comes first: torchrun may run under mpirun, and either under srun.
inline constexpr std::array kRankVariables = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                              "PMI_RANK", "LOCAL_RANK",           "SLURM_PROCID"};

}  // namespace cudatap
