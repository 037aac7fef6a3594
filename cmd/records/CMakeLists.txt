cudatap_header_library(cmd_records common_base common_format)
target_compile_definitions(cmd_records INTERFACE CUDATAP_VERSION="${PROJECT_VERSION}")
