cudatap_library(common_cubin PUBLIC common_base common_format
  PRIVATE ${ZSTD_ARCHIVE} ${LZ4_ARCHIVE})
