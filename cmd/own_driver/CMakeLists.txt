cudatap_library(cmd_own_driver PUBLIC common_base cuda_headers PRIVATE common_driver ${CMAKE_DL_LIBS})
