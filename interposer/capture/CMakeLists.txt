cudatap_library(interposer_capture
  SOURCES arguments.cpp bank_accesses.cpp constant_ring.cpp launch.cpp launch_targets.cpp
    recorder.cpp
  PUBLIC interposer_state)
