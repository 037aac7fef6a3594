cudatap_library(cmd_nan_probes PUBLIC cmd_probe_plan cmd_probing cmd_records
  PRIVATE cmd_banks cmd_control_flow cmd_wording fmt::fmt)
