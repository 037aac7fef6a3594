cmake_minimum_required(VERSION 3.17)
project(reproduce LANGUAGES CXX)

find_package(CUDAToolkit REQUIRED)

add_executable(reproduce main.cpp)
target_compile_features(reproduce PRIVATE cxx_std_17)
target_link_libraries(reproduce PRIVATE CUDA::cuda_driver)
# The library that is linked may be the toolkit's stub, which must not be the one that runs.
set_target_properties(reproduce PROPERTIES SKIP_BUILD_RPATH ON)
