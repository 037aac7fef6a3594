# banks.cu in every kind of build, each with a cubin for every architecture. All cubins come from
# compute_75, so nvcc's slow front end runs once a build. They are stored raw, so that the tests can
# cut them out for nvdisasm.
set(flags -arch=compute_75 -code=sm_75,sm_80,sm_86,sm_89,sm_90,sm_100,sm_120 --no-compress)

cudatap_nvcc(OUTPUT release.fatbin SOURCES banks.cu FLAGS -fatbin ${flags})
cudatap_nvcc(OUTPUT lineinfo.fatbin SOURCES banks.cu FLAGS -fatbin ${flags} -lineinfo)
cudatap_nvcc(OUTPUT device_debug.fatbin SOURCES banks.cu FLAGS -fatbin ${flags} -G)
# -g changes only the host's code.
cudatap_nvcc(OUTPUT host_debug.so SOURCES banks.cu
  FLAGS -shared -Xcompiler=-fPIC -cudart=none ${flags} -O2 -g)
cudatap_nvcc(OUTPUT unlinked.fatbin SOURCES banks.cu FLAGS -fatbin ${flags} -rdc=true)
cudatap_nvcc(OUTPUT linked.fatbin SOURCES ${CMAKE_CURRENT_BINARY_DIR}/unlinked.fatbin
  FLAGS -fatbin -dlink ${flags})

add_custom_target(bank_fixtures ALL DEPENDS
  release.fatbin lineinfo.fatbin device_debug.fatbin host_debug.so unlinked.fatbin linked.fatbin)
