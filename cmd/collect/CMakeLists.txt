cudatap_library(cmd_collect PUBLIC cmd_inspect cmd_records
  PRIVATE cmd_blobs cmd_declarations cmd_log cmd_post_mortem cmd_run_file cmd_wording common_driver
    nlohmann_json::nlohmann_json)
