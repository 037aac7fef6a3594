cudatap_library(cmd_blobs PUBLIC common_base Threads::Threads PRIVATE ${ZSTD_ARCHIVE})
