test_program(mistake_scenarios ${main} mistakes.cpp)
target_include_directories(mistake_scenarios PRIVATE ..)
target_link_libraries(mistake_scenarios PRIVATE caching_allocator stand_in_driver)
set_target_properties(mistake_scenarios PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..
  INSTALL_RPATH "$ORIGIN" BUILD_WITH_INSTALL_RPATH ON)
