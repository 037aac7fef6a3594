cudatap_library(cmd_reproducer PUBLIC cmd_replay_plan
  PRIVATE cmd_blobs cmd_declarations cmd_types cmd_wording common_driver fmt::fmt)

# The project's files become string literals.
foreach(name main.cpp CMakeLists.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS project/${name})
  file(READ project/${name} text)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
endforeach()
target_include_directories(cmd_reproducer PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# It gives clang-tidy the flags.
add_library(reproducer_template OBJECT EXCLUDE_FROM_ALL project/main.cpp)
target_link_libraries(reproducer_template PRIVATE cuda_headers)
