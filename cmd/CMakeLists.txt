add_subdirectory(log)
add_subdirectory(records)
add_subdirectory(wording)
add_subdirectory(input)
add_subdirectory(blobs)

# What binaries tell
add_subdirectory(declarations)
add_subdirectory(debug_info)
add_subdirectory(bank_layout)
add_subdirectory(inspect)

# Recording
add_subdirectory(collect)
add_subdirectory(own_driver)
add_subdirectory(launch)
add_subdirectory(serving)

# Reading
add_subdirectory(run_file)
add_subdirectory(run_reader)
add_subdirectory(types)
add_subdirectory(diff)
add_subdirectory(jobs)
add_subdirectory(chosen_kernel)
add_subdirectory(operands)
add_subdirectory(banks)
add_subdirectory(tools)
add_subdirectory(sass)
add_subdirectory(render)
add_subdirectory(render/banks)
add_subdirectory(render/sass)

# Changing machine code
add_subdirectory(computation)
add_subdirectory(machine_code)
add_subdirectory(lowering)
add_subdirectory(decoding)
add_subdirectory(control_flow)
add_subdirectory(cubin_edit)
add_subdirectory(added_dwarf)
add_subdirectory(patching)

# What a probe is to log
add_subdirectory(expressions)
add_subdirectory(source_lines)
add_subdirectory(source_variables)
add_subdirectory(probe_plan)

# Probing a program
add_subdirectory(self_test)
add_subdirectory(probe_server)
add_subdirectory(probing)
add_subdirectory(render/probes)

# A verdict from one run
add_subdirectory(findings)
add_subdirectory(ordering)
add_subdirectory(post_mortem)
add_subdirectory(faults)
add_subdirectory(crash_watch)
add_subdirectory(fault_memory)
add_subdirectory(render/memory)
add_subdirectory(nan_probes)
add_subdirectory(nans)
add_subdirectory(check)
add_subdirectory(render/check)

# A run in other forms
add_subdirectory(render/html)
add_subdirectory(render/perfetto)

# Capturing a launch, and running it again
add_subdirectory(capturing)
add_subdirectory(replay_plan)

# Changing a launch before it runs again, and handing it on
add_subdirectory(other_code)
add_subdirectory(assignments)
add_subdirectory(reproducer)
add_subdirectory(sweep)
add_subdirectory(replay_gpu)
add_subdirectory(replay)
add_subdirectory(render/replay)

# Where two builds part
add_subdirectory(traces)
add_subdirectory(divergence)
add_subdirectory(bisect)
add_subdirectory(render/bisect)

# What works on this machine
add_subdirectory(doctor_steps)
add_subdirectory(doctor)
add_subdirectory(render/doctor)

add_subdirectory(manuals)
add_subdirectory(commands)
add_subdirectory(command_line)

add_executable(cudatap main.cpp)
target_link_libraries(cudatap PRIVATE cmd_command_line cmd_log)
set_target_properties(cudatap PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
# Where bundles and packages have their shared libraries. RPATH, unlike RUNPATH, also serves the
# libraries' own needs, and unlike LD_LIBRARY_PATH it does not reach the recorded program.
# BUILD_RPATH would be padded with an empty entry, which means the current folder.
set_target_properties(cudatap PROPERTIES INSTALL_RPATH "$ORIGIN/../${CUDATAP_LIBRARY_DIR}/bundled"
  BUILD_WITH_INSTALL_RPATH ON)
target_link_options(cudatap PRIVATE LINKER:--disable-new-dtags)
install(TARGETS cudatap DESTINATION bin)

if(CUDATAP_BUNDLE_FROM)
  find_program(CUDATAP_PYTHON python3 HINTS /usr/bin REQUIRED)
  add_custom_command(TARGET cudatap POST_BUILD VERBATIM
    COMMAND "${CUDATAP_PYTHON}" -B "${PROJECT_SOURCE_DIR}/scripts/bundle_libraries.py"
      "${CUDATAP_BUNDLE_FROM}" "${PROJECT_BINARY_DIR}")
  install(DIRECTORY "${PROJECT_BINARY_DIR}/${CUDATAP_LIBRARY_DIR}/bundled"
    DESTINATION ${CUDATAP_LIBRARY_DIR})
else()
  set_target_properties(cudatap PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# The man page and the completions. An instrumented program may not start without the tests' setup.
if(NOT CUDATAP_SANITIZE)
  add_custom_command(TARGET cudatap POST_BUILD VERBATIM
    COMMAND cudatap write-manuals "${PROJECT_BINARY_DIR}/share")
  install(DIRECTORY "${PROJECT_BINARY_DIR}/share/" DESTINATION share)
endif()
