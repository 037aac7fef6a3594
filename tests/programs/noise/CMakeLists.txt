# The second image is the same source, built in another folder and with line tables.
set(sm_90 -gencode arch=compute_90,code=sm_90)
configure_file(words.cu elsewhere/words.cu COPYONLY)
cudatap_nvcc(OUTPUT words.cubin SOURCES words.cu FLAGS -cubin ${sm_90})
cudatap_nvcc(OUTPUT rebuilt.cubin SOURCES ${CMAKE_CURRENT_BINARY_DIR}/elsewhere/words.cu
  FLAGS -cubin ${sm_90} -lineinfo)
add_custom_target(noise_images DEPENDS words.cubin rebuilt.cubin)

test_program(words ${main} words.cpp)
target_link_libraries(words PRIVATE stand_in_driver)
add_dependencies(words noise_images)

test_program(print_reads print_reads.cpp)
target_link_libraries(print_reads PRIVATE cmd_bank_layout)
