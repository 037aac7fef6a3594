add_library(run_builder STATIC EXCLUDE_FROM_ALL run_builder.cpp)
target_link_libraries(run_builder PUBLIC cmd_run_file)
target_include_directories(run_builder INTERFACE .)
target_compile_options(run_builder PRIVATE -O0)

cudatap_folder_sources(sources)
list(FILTER sources EXCLUDE REGEX "/run_builder[.]cpp$")
cudatap_unit_tests(reading_tests SOURCES ${sources} LINK cmd_check cmd_render run_builder)
