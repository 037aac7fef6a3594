cudatap_library(common_base SOURCES file.cpp hash.cpp hex.cpp kernel_pattern.cpp)
target_include_directories(common_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
