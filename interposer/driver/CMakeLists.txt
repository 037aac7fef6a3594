cudatap_library(interposer_driver
  PUBLIC common_base cuda_headers ${CMAKE_DL_LIBS} Threads::Threads)
