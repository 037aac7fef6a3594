cudatap_library(cmd_sass
  SOURCES disassembly.cpp index_values.cpp listing.cpp nvdisasm.cpp source_files.cpp statement.cpp tool.cpp
  PUBLIC cmd_operands common_base
  PRIVATE cmd_debug_info cmd_run_file common_cubin fmt::fmt ${DW_LIBRARY} ${ELF_LIBRARY})
target_include_directories(cmd_sass SYSTEM PRIVATE ${DW_INCLUDE_DIR})
