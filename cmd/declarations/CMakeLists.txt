cudatap_library(cmd_declarations
  SOURCES agreement.cpp class_layout.cpp cursor.cpp integer.cpp library_types.cpp mangled.cpp
    parameter_list.cpp parse_classes.cpp parse_names.cpp parse_statements.cpp parse_types.cpp
    preprocessor.cpp scope.cpp signature_text.cpp signatures.cpp source_names.cpp spelling.cpp
    tokens.cpp
  PUBLIC cmd_records
  PRIVATE cmd_wording)
