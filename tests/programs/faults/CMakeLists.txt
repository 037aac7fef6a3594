test_program(crashes ${main} crashes.cpp)
target_link_libraries(crashes PRIVATE stand_in_driver)
set_target_properties(crashes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
add_dependencies(crashes buffers)
