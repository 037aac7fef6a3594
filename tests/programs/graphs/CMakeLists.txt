test_program(graph_scenarios ${main} changes.cpp equals.cpp)
target_include_directories(graph_scenarios PRIVATE ..)
target_link_libraries(graph_scenarios PRIVATE caching_allocator stand_in_driver)
# Its scenarios load the cubin of that program too.
add_dependencies(graph_scenarios buffers)
set_target_properties(graph_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
