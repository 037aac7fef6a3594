# The names of the driver's result codes come from the toolkit's own header.
find_file(CUDA_DRIVER_HEADER cuda.h HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(READ "${CUDA_DRIVER_HEADER}" header)
string(REGEX MATCHALL "\n +CUDA_(SUCCESS|ERROR_[A-Z0-9_]+) += +[0-9]+" results "${header}")
list(TRANSFORM results REPLACE "\n +([A-Z0-9_]+) += +([0-9]+)" "{\\2, \"\\1\"},\n")
list(JOIN results "" results)
file(CONFIGURE OUTPUT result_names.inc CONTENT "${results}")

cudatap_library(common_driver)
target_include_directories(common_driver PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
