cudatap_library(common_cubin
  SOURCES
    call_graph.cpp code_hash.cpp constant_use.cpp cubin.cpp cubin_code.cpp elf.cpp fatbin.cpp
    image.cpp nv_info.cpp ptx_code.cpp ptx_module.cpp ptx_tokens.cpp reach.cpp sass.cpp
    symbol_names.cpp
  PUBLIC common_base
  PRIVATE ${ZSTD_ARCHIVE} ${LZ4_ARCHIVE})
