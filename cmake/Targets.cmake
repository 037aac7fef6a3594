# Compiler settings, and the functions that declare this project's targets.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
if(CUDATAP_WERROR)
  add_compile_options(-Werror)
endif()
if(CUDATAP_SANITIZE)
  add_compile_options(-fsanitize=${CUDATAP_SANITIZE} -fno-sanitize-recover=all
    -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CUDATAP_SANITIZE})
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # A Clang that is newer than libstdc++ finds deprecated calls inside it.
  add_compile_options(-Wno-deprecated-declarations -Wno-unknown-warning-option)
endif()
if(CUDATAP_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # The preloaded library needs the runtime to be shared, which the loader would not find.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.asan-x86_64.so
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(runtime_folder "${runtime}" DIRECTORY)
  add_link_options(-shared-libsan "LINKER:-rpath,${runtime_folder}")
  # Calls to and from PyTorch, CUPTI and NVTX agree in their registers, not in their types' names.
  add_compile_options(-fno-sanitize=function)
  # As with GCC. Frames on the heap make the tests a sixth slower.
  add_compile_options(-fsanitize-address-use-after-return=never
    "-fsanitize-ignorelist=${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignore.txt")
endif()
if(CUDATAP_FUZZ)
  # ASan does not see a read past a span or a string view that stays within the file.
  add_compile_options(-fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
endif()

# The build tree has the layout of an installation, so bin/cudatap finds its library the same way.
set(CUDATAP_LIBRARY_DIR lib/cudatap)

# Makes the current folder's headers visible, as "path/from/root.h", to TARGET and to the targets
# that link it, and to no other: an include against the layering fails the build.
function(cudatap_share_headers target scope)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(root "${PROJECT_BINARY_DIR}/include/${target}")
  get_filename_component(parent "${root}/${folder}" DIRECTORY)
  file(MAKE_DIRECTORY "${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${folder}" SYMBOLIC)
  target_include_directories(${target} ${scope} "${root}")
endfunction()

# With CUDATAP_UNITY, compiles TARGET's sources as one unit, so that the headers and templates which
# they share are compiled once. Sources that do not go together are still compiled, one by one.
function(cudatap_compile_as_unit target)
  if(NOT CUDATAP_UNITY)
    return()
  endif()
  set(launcher "${PROJECT_SOURCE_DIR}/cmake/compile-unit.sh" ${CMAKE_CXX_COMPILER_LAUNCHER})
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_COMPILER_LAUNCHER "${launcher}")
  # GCC takes the included sources for headers, whose classes should not hold local types.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Sets VARIABLE to the current folder's C++ sources.
function(cudatap_folder_sources variable)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# cudatap_library(NAME [PUBLIC libraries...] [PRIVATE libraries...]), of the folder's sources.
function(cudatap_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PUBLIC;PRIVATE")
  cudatap_folder_sources(sources)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  cudatap_share_headers(${name} PUBLIC)
  cudatap_compile_as_unit(${name})
  set_property(GLOBAL APPEND PROPERTY CUDATAP_LIBRARIES ${name})
endfunction()

# cudatap_header_library(NAME [libraries...])
function(cudatap_header_library name)
  add_library(${name} INTERFACE)
  target_link_libraries(${name} INTERFACE ${ARGN})
  cudatap_share_headers(${name} INTERFACE)
endfunction()
