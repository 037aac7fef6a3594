cudatap_library(cmd_debug_info PUBLIC cmd_records
  PRIVATE cmd_declarations common_cubin ${DW_LIBRARY} ${ELF_LIBRARY} ZLIB::ZLIB)
target_include_directories(cmd_debug_info SYSTEM PRIVATE ${DW_INCLUDE_DIR})
