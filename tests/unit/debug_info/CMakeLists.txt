set(flags -arch=sm_90 --extended-lambda -cudart shared)
cudatap_nvcc(OUTPUT typed.host SOURCES kernels/typed.cu DEPENDS kernels/typed.h
  FLAGS ${flags} -O2 -g)
cudatap_nvcc(OUTPUT typed.device SOURCES kernels/typed.cu DEPENDS kernels/typed.h
  FLAGS ${flags} -G)
add_custom_target(debug_info_fixtures DEPENDS typed.host typed.device)
