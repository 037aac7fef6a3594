cudatap_library(interposer_hooks PUBLIC interposer_driver
  PRIVATE interposer_capture)
