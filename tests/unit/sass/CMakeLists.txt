cudatap_unit_tests(sass_tests THREADS LINK cmd_sass)

# For tests/e2e/test_sass.py and test_binaries.py.
cudatap_nvcc(OUTPUT widths.fatbin SOURCES kernels/widths.cu
  FLAGS -fatbin -arch=compute_75 -code=sm_75,sm_89,sm_90,sm_120 -lineinfo --no-compress)
set(flags -c -arch=compute_80 -code=sm_80,sm_90 -g)
cudatap_nvcc(OUTPUT first.o SOURCES kernels/twin.cu FLAGS ${flags})
cudatap_nvcc(OUTPUT second.o SOURCES kernels/twin.cu FLAGS ${flags} -DSECOND -Xfatbin=-compress-all)
cudatap_nvcc(OUTPUT unlinked.o SOURCES kernels/twin.cu FLAGS -dc -arch=sm_90)
set(twins ${CMAKE_CURRENT_BINARY_DIR}/first.o ${CMAKE_CURRENT_BINARY_DIR}/second.o)
# With no -arch, the link adds an empty cubin for sm_75.
cudatap_nvcc(OUTPUT twins SOURCES ${twins} FLAGS -cudart=shared)
cudatap_nvcc(OUTPUT twins.a SOURCES ${twins} FLAGS -lib)
add_custom_target(sass_fixtures ALL DEPENDS widths.fatbin twins twins.a unlinked.o)
