# The documents, and what cpack makes: a .deb and a tarball. Both need the libraries of the system
# that built them, unless they come from scripts/package.sh.

install(FILES README.md DESTINATION share/doc/cudatap)
install(DIRECTORY docs DESTINATION share/doc/cudatap)
# What their examples use.
install(FILES examples/add.cu examples/blur.cu examples/workflow.yml
  DESTINATION share/doc/cudatap/examples)
install(DIRECTORY tests/gpu/programs/bisect tests/gpu/programs/probes
  DESTINATION share/doc/cudatap/tests/gpu/programs FILES_MATCHING PATTERN "*.cu" PATTERN "*.h")
install(FILES tests/gpu/programs/gpu_clock.h tests/gpu/programs/scenario.h
  DESTINATION share/doc/cudatap/tests/gpu/programs)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_FILE_NAME "cudatap-${PROJECT_VERSION}-linux-x86_64")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Shows what an unmodified CUDA program hands to the GPU")
set(CPACK_PACKAGE_DESCRIPTION
  "cudatap records each kernel launch with its arguments and constants, finds
where two runs part, and logs values from inside the machine code.")
# Whoever publishes a package names themselves: cpack -D CPACK_PACKAGE_CONTACT=...
set(CPACK_PACKAGE_CONTACT "cudatap maintainers")
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/BeforePacking.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The driver, CUPTI and nvdisasm are optional, and their packages have no one name.
if(CUDATAP_BUNDLE_FROM)
  # scripts/check_portable.py holds the package to this. dpkg-shlibdeps would ask for glibc 2.34,
  # since the builder's glibc has had dlopen and the threads in libc.so.6 only from then on.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28), libgcc-s1 | libgcc1")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
