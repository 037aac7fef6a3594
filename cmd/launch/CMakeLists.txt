cudatap_library(cmd_launch PUBLIC common_base common_format
  PRIVATE cmd_input cmd_log cmd_own_driver cmd_wording)
target_compile_definitions(cmd_launch PRIVATE
  CUDATAP_LIBRARY_FROM_BIN="../${CUDATAP_LIBRARY_DIR}/libcudatap.so")
