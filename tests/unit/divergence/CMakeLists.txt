set(hunts "${PROJECT_SOURCE_DIR}/tests/recordings/hunts.tar.xz")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${hunts}")
file(ARCHIVE_EXTRACT INPUT "${hunts}" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/hunts")

cudatap_unit_tests(divergence_tests LINK cmd_render_bisect)
target_compile_definitions(divergence_tests PRIVATE HUNTS="${CMAKE_CURRENT_BINARY_DIR}/hunts")
