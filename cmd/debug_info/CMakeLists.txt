find_package(ZLIB REQUIRED)

cudatap_library(cmd_debug_info
  SOURCES
    declarer.cpp device_dwarf.cpp die.cpp host_elf.cpp host_file.cpp host_unit.cpp
    layout_difference.cpp source_file.cpp spelling.cpp type_names.cpp type_reader.cpp
  PUBLIC cmd_records
  PRIVATE cmd_declarations common_cubin ${DW_LIBRARY} ${ELF_LIBRARY} ZLIB::ZLIB)
target_include_directories(cmd_debug_info SYSTEM PRIVATE ${DW_INCLUDE_DIR})
