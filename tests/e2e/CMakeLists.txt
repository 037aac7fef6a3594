# The distribution's Python comes first: it is the one that the distribution's pytest belongs to.
find_program(CUDATAP_PYTHON python3 HINTS /usr/bin REQUIRED)

add_test(NAME e2e
  COMMAND "${CUDATAP_PYTHON}" -B -m pytest -q -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(e2e PROPERTIES TIMEOUT 900
  ENVIRONMENT "CUDATAP_BUILD=${PROJECT_BINARY_DIR};CUDATAP_SANITIZE=${CUDATAP_SANITIZE}")
