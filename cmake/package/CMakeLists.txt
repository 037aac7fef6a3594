# The build tree has the layout of an installation, so find_package takes either.
set(files cudatapConfig.cmake regression-test.sh)
foreach(file IN LISTS files)
  configure_file(${file} "${PROJECT_BINARY_DIR}/lib/cmake/cudatap/${file}" COPYONLY)
endforeach()
install(FILES ${files} DESTINATION lib/cmake/cudatap)
