cudatap_library(interposer_hooks
  SOURCES call.cpp contexts.cpp copies.cpp launches.cpp memory.cpp modules.cpp tensor_maps.cpp
  PUBLIC interposer_driver
  PRIVATE interposer_capture)
