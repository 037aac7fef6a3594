cudatap_library(cmd_doctor_steps PUBLIC common_base
  PRIVATE cmd_chosen_kernel cmd_launch cmd_other_code cmd_own_driver cmd_sass cmd_self_test
    common_cubin ${CMAKE_DL_LIBS})
