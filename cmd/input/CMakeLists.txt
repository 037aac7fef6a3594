cudatap_library(cmd_input PUBLIC common_base PRIVATE Iconv::Iconv ZLIB::ZLIB ${ZSTD_ARCHIVE})
