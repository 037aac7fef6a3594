# Builds CUDA sources by calling nvcc as a user would. CMake's CUDA language is left off, since
# it adds architecture and linker flags of its own, and those flags are what the tests vary.

# cudatap_nvcc(OUTPUT file SOURCES files... [FLAGS flags...] [DEPENDS more...])
# OUTPUT is relative to the current build folder. The caller makes a target depend on it.
function(cudatap_nvcc)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "OUTPUT" "SOURCES;FLAGS;DEPENDS")
  set(sources)
  foreach(source IN LISTS arg_SOURCES)
    get_filename_component(source "${source}" ABSOLUTE)
    list(APPEND sources "${source}")
  endforeach()
  set(strict)
  if(CUDATAP_WERROR)
    set(strict -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror)
  endif()
  add_custom_command(OUTPUT "${arg_OUTPUT}"
    COMMAND "${PROJECT_SOURCE_DIR}/cmake/nvcc-once.sh" "${PROJECT_BINARY_DIR}" "${arg_OUTPUT}"
      "${CUDAToolkit_NVCC_EXECUTABLE}" ${strict} ${sources} ${arg_FLAGS}
    DEPENDS ${sources} ${arg_DEPENDS}
    COMMENT "nvcc ${arg_OUTPUT}"
    VERBATIM)
endfunction()
