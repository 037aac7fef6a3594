cudatap_nvcc(OUTPUT users.cubin SOURCES users.cu FLAGS -cubin -gencode arch=compute_90,code=sm_90)
add_custom_target(ordering_images DEPENDS users.cubin)

test_program(calls ${main} calls.cpp)
target_include_directories(calls PRIVATE ..)
target_link_libraries(calls PRIVATE caching_allocator stand_in_driver)
add_dependencies(calls ordering_images)
set_target_properties(calls PROPERTIES INSTALL_RPATH "$ORIGIN/.." BUILD_WITH_INSTALL_RPATH ON)

if(CUDATAP_PLAIN_PROGRAM)
  # It is made of cmd/, so it comes from the same build as cudatap.
  get_filename_component(plain_bin "${CUDATAP_PLAIN_PROGRAM}" DIRECTORY)
  configure_file("${plain_bin}/../tests/programs/ordering/print_in_flight" print_in_flight COPYONLY)
  return()
endif()
test_program(print_in_flight print_in_flight.cpp)
target_link_libraries(print_in_flight PRIVATE cmd_ordering cmd_run_reader)
# Where a bundle has the libraries that it shares with cudatap.
set_target_properties(print_in_flight PROPERTIES
  INSTALL_RPATH "$ORIGIN/../../../${CUDATAP_LIBRARY_DIR}/bundled" BUILD_WITH_INSTALL_RPATH ON)
