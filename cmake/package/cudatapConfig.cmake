# find_package(cudatap) gives the program cudatap::cudatap, and this function:
#
#   cudatap_add_regression_test(NAME name BASELINE file COMMAND program [arguments...]
#     [RECORD options...] [DIFF options...] [RUNS count]
#     [WORKING_DIRECTORY folder])
#
# It adds a test that records the command and compares it with the baseline, and a target
# NAME-baseline that records the baseline anew. docs/ci.md has the details.

get_filename_component(_cudatap_program "${CMAKE_CURRENT_LIST_DIR}/../../../bin/cudatap" ABSOLUTE)
if(NOT TARGET cudatap::cudatap)
  add_executable(cudatap::cudatap IMPORTED)
  set_target_properties(cudatap::cudatap PROPERTIES IMPORTED_LOCATION "${_cudatap_program}")
endif()
unset(_cudatap_program)

function(cudatap_add_regression_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;BASELINE;RUNS;WORKING_DIRECTORY"
    "COMMAND;RECORD;DIFF")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cudatap_add_regression_test does not know '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  foreach(needed NAME BASELINE COMMAND)
    if(NOT DEFINED arg_${needed})
      message(FATAL_ERROR "cudatap_add_regression_test needs ${needed}")
    endif()
  endforeach()

  get_filename_component(baseline "${arg_BASELINE}" ABSOLUTE)
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  if(DEFINED arg_RUNS)
    set(runs --runs ${arg_RUNS})
  else()
    set(runs)
  endif()
  # Any word that names an executable target stands for its file, so that one can follow mpirun.
  set(command)
  foreach(word IN LISTS arg_COMMAND)
    if(TARGET "${word}")
      get_target_property(type "${word}" TYPE)
      if(type STREQUAL EXECUTABLE)
        set(word "$<TARGET_FILE:${word}>")
      endif()
    endif()
    string(REPLACE ";" "$<SEMICOLON>" word "${word}")
    list(APPEND command "${word}")
  endforeach()

  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${arg_NAME}")
  add_test(NAME "${arg_NAME}"
    COMMAND bash "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/regression-test.sh"
      "$<TARGET_FILE:cudatap::cudatap>" "${arg_NAME}" "${baseline}" "${stem}"
      ${arg_DIFF} -- ${arg_RECORD} -- ${command}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}")
  get_filename_component(folder "${baseline}" DIRECTORY)
  add_custom_target("${arg_NAME}-baseline"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND cudatap::cudatap baseline -o "${baseline}" ${runs} ${arg_RECORD} -- ${command}
    WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}" USES_TERMINAL VERBATIM)
endfunction()
