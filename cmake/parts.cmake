# How a folder becomes a target.

add_library(bulkhead_options INTERFACE)
target_include_directories(bulkhead_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(bulkhead_options INTERFACE
  -Wall -Wextra -Wshadow -Wswitch -Wno-missing-field-initializers $<$<BOOL:${BULKHEAD_WERROR}>:-Werror>)
if(CMAKE_UNITY_BUILD)
  # GCC takes a source that a unit includes for a header.
  target_compile_options(bulkhead_options INTERFACE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
target_compile_definitions(bulkhead_options INTERFACE
  BULKHEAD_VERSION="${PROJECT_VERSION}" BULKHEAD_HAS_CUDA=$<BOOL:${BULKHEAD_HAS_CUDA}>)

# bulkhead_part(NAME [FOLDER dir] [USES targets...]): a static library of the folder's sources, main.cpp aside.
function(bulkhead_part name)
  cmake_parse_arguments(PART "" "FOLDER" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${PART_FOLDER}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC bulkhead_options ${PART_USES})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE bulkhead_options ${PART_USES})
  endif()
endfunction()

# bulkhead_embed(TARGET NAME FILE): defines `std::string_view bulkhead::embedded::NAME()`, the file's bytes.
function(bulkhead_embed target name file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  # Outside the folder's unit, since ccache keeps nothing that has an .incbin.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
