cudatap_library(cmd_declarations PUBLIC cmd_records
  PRIVATE cmd_input cmd_wording)
