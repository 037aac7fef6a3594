cudatap_library(cmd_run_file
  SOURCES address_space.cpp assembler.cpp constant_resolver.cpp definition_checks.cpp
    json_splitter.cpp printable.cpp reader.cpp record_parser.cpp run.cpp selection.cpp
  PUBLIC cmd_records
  PRIVATE fmt::fmt simdjson::simdjson Threads::Threads)
