find_package(GTest REQUIRED)

# cudatap_unit_tests(NAME SOURCES ... LINK libraries...): one executable, and one CTest entry.
function(cudatap_unit_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINK} GTest::gtest_main)
  # Optimising GoogleTest's macros triples the build time and speeds up nothing.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_subdirectory(banks)
add_subdirectory(common)
add_subdirectory(debug_info)
add_subdirectory(declarations)
add_subdirectory(reading)
add_subdirectory(recording)
add_subdirectory(sass)
