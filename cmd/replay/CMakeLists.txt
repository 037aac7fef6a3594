cudatap_library(cmd_replay PUBLIC cmd_diff cmd_fault_memory cmd_other_code cmd_replay_gpu cmd_types
  PRIVATE cmd_assignments cmd_cubin_edit cmd_declarations cmd_wording common_cubin common_driver fmt::fmt)
