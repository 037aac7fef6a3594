cudatap_library(cmd_sweep PUBLIC cmd_diff cmd_other_code cmd_records
  PRIVATE cmd_launch cmd_tools cmd_wording common_cubin fmt::fmt
    nlohmann_json::nlohmann_json)
