// The variables in which launchers tell a process its rank, and how many there are.
#pragma once

#include <array>

namespace cudatap {

struct RankVariables {
  const char* rank = nullptr;
  // Null where the launcher has none.
  const char* size = nullptr;
};

// The innermost launcher's come first: torchrun may run under mpirun, and either under srun.
inline constexpr auto kRankVariables = std::to_array<RankVariables>({
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMIX_RANK"},
    {"PMI_RANK", "PMI_SIZE"},
    {"LOCAL_RANK"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
});

}  // namespace cudatap
