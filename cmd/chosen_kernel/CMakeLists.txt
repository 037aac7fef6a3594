cudatap_library(cmd_chosen_kernel
  SOURCES architecture.cpp binary.cpp binary_choice.cpp chosen_kernel.cpp host_file.cpp
    name_choice.cpp run_choice.cpp
  PUBLIC cmd_types
  PRIVATE cmd_debug_info cmd_declarations cmd_inspect cmd_log cmd_wording common_cubin fmt::fmt ${ELF_LIBRARY})
