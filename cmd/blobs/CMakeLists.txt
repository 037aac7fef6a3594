cudatap_library(cmd_blobs PUBLIC common_base Threads::Threads PRIVATE cmd_input ${ZSTD_ARCHIVE})
