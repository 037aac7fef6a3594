cudatap_library(interposer_driver
  SOURCES driver.cpp dynamic_loader.cpp mapped_file.cpp readable_memory.cpp
  PUBLIC common_base cuda_headers ${CMAKE_DL_LIBS} Threads::Threads)
