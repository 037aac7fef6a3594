cudatap_library(cmd_input PUBLIC common_base PRIVATE ZLIB::ZLIB ${ZSTD_ARCHIVE})
