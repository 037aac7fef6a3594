cudatap_library(cmd_sass PUBLIC cmd_operands common_base
  PRIVATE cmd_debug_info cmd_tools common_cubin fmt::fmt ${DW_LIBRARY} ${ELF_LIBRARY})
target_include_directories(cmd_sass SYSTEM PRIVATE ${DW_INCLUDE_DIR})
