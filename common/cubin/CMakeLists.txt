cudatap_library(common_cubin PUBLIC common_base
  PRIVATE ${ZSTD_ARCHIVE} ${LZ4_ARCHIVE})
