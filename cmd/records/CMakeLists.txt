cudatap_library(cmd_records PUBLIC common_base common_format)
target_compile_definitions(cmd_records INTERFACE CUDATAP_VERSION="${PROJECT_VERSION}")
