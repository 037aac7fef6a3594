cudatap_library(interposer_state
  SOURCES contexts.cpp images.cpp kernels.cpp loaded_image.cpp modules.cpp threads.cpp
  PUBLIC common_cubin interposer_cupti interposer_driver interposer_sink)
