cmake_minimum_required(VERSION 3.22)
project(cudatap VERSION 0.1.0 LANGUAGES C CXX)

option(BUILD_TESTING "Build the tests and the benchmarks" ON)
option(CUDATAP_WERROR "Treat warnings as errors" ON)
option(CUDATAP_UNITY "Compile each library as one unit, which is faster from scratch" OFF)
option(CUDATAP_UNITY_TESTS "The same, for the tests alone" OFF)
set(CUDATAP_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
include(cmake/Nvcc.cmake)

add_subdirectory(common)
add_subdirectory(interposer)
add_subdirectory(cmd)
add_subdirectory(cmake/package)
add_subdirectory(examples)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
