cudatap_library(common_base PRIVATE ${IBERTY_ARCHIVE} Threads::Threads)
target_include_directories(common_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${IBERTY_INCLUDE_DIR})
# Else libiberty.h declares basename in a way that conflicts with glibc's.
set_source_files_properties(demangler_work.cpp mangled_name.cpp
  PROPERTIES COMPILE_DEFINITIONS HAVE_DECL_BASENAME=1)
