# All targets in one ordinary program, which the tests run on the seeds.
add_executable(fuzz_on_seeds on_seeds.cpp)
target_compile_options(fuzz_on_seeds PRIVATE -O0)
cudatap_compile_as_unit(fuzz_on_seeds)

# fuzz_target(NAME libraries...): with CUDATAP_FUZZ, also the fuzzer fuzz_NAME.
function(fuzz_target name)
  target_sources(fuzz_on_seeds PRIVATE targets/${name}.cpp)
  target_link_libraries(fuzz_on_seeds PRIVATE ${ARGN})
  if(CUDATAP_FUZZ)
    add_executable(fuzz_${name} libfuzzer_entry.cpp targets/${name}.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE CUDATAP_FUZZED=fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE common_base ${ARGN})
    # libFuzzer puts libstdc++ first, where a shared ASan would have to be.
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -static-libsan)
    cudatap_compile_as_unit(fuzz_${name})
  endif()
endfunction()

# It gives the lint a command for these sources.
add_library(libfuzzer_entry OBJECT EXCLUDE_FROM_ALL libfuzzer_entry.cpp record_mutator.cpp)
target_compile_definitions(libfuzzer_entry PRIVATE CUDATAP_FUZZED=fuzz_operands)
target_link_libraries(libfuzzer_entry PRIVATE common_base)

fuzz_target(core_dump cmd_post_mortem)
fuzz_target(cubin cmd_bank_layout cmd_cubin_edit cmd_inspect)
fuzz_target(declarations cmd_declarations)
fuzz_target(expressions cmd_declarations cmd_expressions)
fuzz_target(fatbin common_cubin)
fuzz_target(ignore_file cmd_diff run_builder)
fuzz_target(listing cmd_control_flow)
fuzz_target(operands cmd_operands)
fuzz_target(options cmd_assignments cmd_other_code cmd_probe_plan run_builder)
fuzz_target(ptx common_cubin)
fuzz_target(run_file cmd_render_check cmd_run_reader)
fuzz_target(segments cmd_collect cmd_run_reader)
if(CUDATAP_FUZZ)
  target_sources(fuzz_run_file PRIVATE record_mutator.cpp)
endif()

if(NOT CUDATAP_UNIT_TESTS OR CUDATAP_SANITIZE MATCHES thread)
  set_target_properties(fuzz_on_seeds PROPERTIES EXCLUDE_FROM_ALL ON)
  return()
endif()
add_test(NAME fuzz_seeds COMMAND sh -c [["$0" -B "$1" seeds && "$2" seeds]]
  "${CUDATAP_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/seeds.py" $<TARGET_FILE:fuzz_on_seeds>)
set_tests_properties(fuzz_seeds PROPERTIES
  ENVIRONMENT "CUDATAP_BUILD=${PROJECT_BINARY_DIR};CUDATAP_SANITIZE=${CUDATAP_SANITIZE}")
