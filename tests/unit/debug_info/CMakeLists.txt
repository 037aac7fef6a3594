set(flags -arch=sm_90 --extended-lambda -cudart shared)
cudatap_nvcc(OUTPUT typed.host SOURCES kernels/typed.cu DEPENDS kernels/typed.h
  FLAGS ${flags} -nodlink -O2 -g)
cudatap_nvcc(OUTPUT typed.device SOURCES kernels/typed.cu DEPENDS kernels/typed.h
  FLAGS ${flags} -nodlink -G)

# These have both kinds of DWARF, and a test can withhold either.
set(two_files SOURCES kernels/kinds.cu kernels/twin.cu
  FLAGS ${flags} -shared -Xcompiler=-fPIC -g -G)
cudatap_nvcc(OUTPUT kinds.so ${two_files} -nodlink -O2)
cudatap_nvcc(OUTPUT kinds.rdc.so ${two_files} -rdc=true
  -Xcompiler=-gdwarf-4,-fdebug-types-section,-gz)
cudatap_nvcc(OUTPUT kinds.lineinfo.cubin SOURCES kernels/kinds.cu FLAGS ${flags} -cubin -lineinfo)

# Without its build ID, only the checksum ties a file to its debug file.
add_custom_command(OUTPUT typed.debug typed.stripped typed.no_id
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug --compress-debug-sections typed.host typed.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=typed.debug typed.host typed.stripped
  COMMAND ${CMAKE_OBJCOPY} --remove-section=.note.gnu.build-id typed.stripped typed.no_id
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/typed.host
  VERBATIM)

# The end-to-end tests record some of them, also in a build that has no unit tests.
add_custom_target(debug_info_fixtures ALL
  DEPENDS typed.host typed.device typed.debug kinds.so kinds.rdc.so kinds.lineinfo.cubin)

cudatap_unit_tests(debug_info_tests LINK cmd_debug_info common_cubin cuda_headers)
target_include_directories(debug_info_tests SYSTEM PRIVATE ${DW_INCLUDE_DIR})
target_compile_definitions(debug_info_tests PRIVATE CUDATAP_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(debug_info_tests debug_info_fixtures)

# Clang's host code alone. It is never run, so any file will do for its device code.
find_program(CLANG_EXECUTABLE clang++)
if(CLANG_EXECUTABLE)
  set(source "${CMAKE_CURRENT_SOURCE_DIR}/kernels/twin.cu")
  list(GET CUDAToolkit_INCLUDE_DIRS 0 headers)
  add_custom_command(OUTPUT twin.clang.so
    COMMAND "${CLANG_EXECUTABLE}" -std=c++17 --cuda-host-only -nocudainc -nocudalib
      -Wno-unknown-cuda-version -idirafter "${headers}"
      -include "${PROJECT_SOURCE_DIR}/scripts/nvcc_builtins.h"
      -Xclang -fcuda-include-gpubinary -Xclang "${source}"
      -O2 -g -fPIC -shared -o twin.clang.so "${source}"
    DEPENDS "${source}"
    VERBATIM)
  target_sources(debug_info_tests PRIVATE twin.clang.so)
  target_compile_definitions(debug_info_tests PRIVATE CUDATAP_HAS_CLANG)
endif()
