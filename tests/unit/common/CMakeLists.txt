# Each fixture is a fat binary with PTX and a cubin for each of several architectures. All of them
# come from compute_75, so nvcc's slow front end runs once a fixture.
set(fixtures)
macro(fixture kernels mode)
  cudatap_nvcc(OUTPUT ${kernels}.${mode}.fatbin SOURCES kernels/${kernels}.cu FLAGS -fatbin ${ARGN})
  list(APPEND fixtures ${kernels}.${mode}.fatbin)
endmacro()
macro(linked_fixture kernels)
  cudatap_nvcc(OUTPUT ${kernels}.linked.fatbin
    SOURCES ${CMAKE_CURRENT_BINARY_DIR}/${kernels}.rdc.fatbin FLAGS -fatbin -dlink ${ARGN})
  list(APPEND fixtures ${kernels}.linked.fatbin)
endmacro()

# One architecture for each layout of bank 0.
set(few -arch=compute_75 -code=compute_75,sm_75,sm_90,sm_120)
set(all -gencode=arch=compute_75,code=compute_75)
foreach(sm 75 80 86 87 88 89 90 100 103 120 121)
  list(APPEND all -gencode=arch=compute_75,code=sm_${sm})
endforeach()

fixture(constant_use release ${all}
  -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_110f,code=sm_110f)
fixture(constant_use lineinfo ${few} -lineinfo)
fixture(constant_use debug ${all} -G)
fixture(constant_use unoptimised ${few} -Xptxas=-O0)
fixture(constant_use rdc ${all} -rdc=true)
linked_fixture(constant_use ${few})

fixture(pointers release ${few})
fixture(pointers debug ${few} -G)
fixture(pointers rdc ${few} -rdc=true)
linked_fixture(pointers ${few})

fixture(hashed release ${few})
fixture(hashed lineinfo ${few} -lineinfo)
fixture(hashed neighbour ${few} -DNEIGHBOUR)
fixture(hashed edited ${few} -DEDITED)
fixture(hashed rdc ${few} -rdc=true)
fixture(hashed rdc_neighbour ${few} -rdc=true -DNEIGHBOUR)
fixture(hashed rdc_edited ${few} -rdc=true -DEDITED)

configure_file(kernels/internal.cu moved/internal.cu COPYONLY)
macro(fixture_from_two_folders mode)
  set(flags -arch=sm_90 --extended-lambda ${ARGN})
  fixture(internal ${mode} ${flags})
  cudatap_nvcc(OUTPUT internal.${mode}_moved.fatbin
    SOURCES ${CMAKE_CURRENT_BINARY_DIR}/moved/internal.cu FLAGS -fatbin ${flags})
  list(APPEND fixtures internal.${mode}_moved.fatbin)
endmacro()
fixture_from_two_folders(lineinfo -lineinfo)
fixture_from_two_folders(debug_rdc -G -rdc=true)

fixture(declarations release ${few} --no-compress)
fixture(declarations rdc ${few} -rdc=true)
fixture(declarations lz4 ${few} --compress-mode=speed -Xfatbin=-compress-all)
fixture(declarations zstd ${few} --compress-mode=size -Xfatbin=-compress-all)

add_custom_target(cubin_fixtures DEPENDS ${fixtures})

cudatap_unit_tests(base_tests THREADS SOURCES base_test.cpp LINK common_base)

cudatap_unit_tests(common_tests SOURCES image_test.cpp module_code_test.cpp LINK common_cubin)
target_compile_definitions(common_tests PRIVATE CUDATAP_FIXTURES="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(common_tests cubin_fixtures)
