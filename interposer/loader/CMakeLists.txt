cudatap_folder_sources(sources)
add_library(cudatap_preload MODULE ${sources})
# Link-time optimisation does not see the symbols that assembly code defines and uses.
set_source_files_properties(dlsym.cpp exports.cpp PROPERTIES COMPILE_OPTIONS -fno-lto)
cudatap_share_headers(cudatap_preload PRIVATE)
target_link_libraries(cudatap_preload PRIVATE interposer_cupti interposer_hooks interposer_sites)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(cudatap_preload PROPERTIES
  OUTPUT_NAME cudatap
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CUDATAP_LIBRARY_DIR}"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LINK_DEPENDS "${exports}")
target_link_options(cudatap_preload PRIVATE
  "LINKER:--version-script=${exports}" LINKER:--exclude-libs,ALL LINKER:--gc-sections
  LINKER:-z,now LINKER:-z,defs LINKER:-Bsymbolic)
if(NOT CUDATAP_SANITIZE)
  # The program may bring an older libstdc++, or none. The unwinder stays shared: a cancelled
  # thread unwinds through the hooks with the one that glibc loads.
  target_link_options(cudatap_preload PRIVATE -static-libstdc++)
endif()
install(TARGETS cudatap_preload DESTINATION ${CUDATAP_LIBRARY_DIR})
