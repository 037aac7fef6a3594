# Built as a newcomer builds them, with no -arch: on any recent GPU the driver compiles their PTX.
# -g leaves the device code as it is, and gives cudatap the types.
cudatap_nvcc(OUTPUT add SOURCES add.cu)
cudatap_nvcc(OUTPUT blur SOURCES blur.cu FLAGS -g)
add_custom_target(cudatap_examples ALL
  DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/add" "${CMAKE_CURRENT_BINARY_DIR}/blur")
