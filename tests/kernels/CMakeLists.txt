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

cudatap_nvcc(OUTPUT driver_fields.fatbin SOURCES driver_fields.cu FLAGS -fatbin --no-compress
  -gencode=arch=compute_75,code=sm_75 "-gencode=arch=compute_80,code=[sm_80,sm_86,sm_87,sm_88,sm_89]"
  "-gencode=arch=compute_90,code=[sm_90,sm_100,sm_103,sm_110,sm_120,sm_121]")

# CUDA 13 cannot make these.
file(GLOB old RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS old/sm_*)
foreach(file IN LISTS old)
  configure_file(${file} ${file} COPYONLY)
endforeach()

add_custom_target(bank_fixtures ALL DEPENDS driver_fields.fatbin
  release.fatbin lineinfo.fatbin device_debug.fatbin host_debug.so unlinked.fatbin linked.fatbin)
