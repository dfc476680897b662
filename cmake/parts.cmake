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

# Records the folders or the file that a target owns, and the targets that it declares.
function(bulkhead_record name owns uses)
  list(JOIN uses " " uses)
  set_property(GLOBAL APPEND_STRING PROPERTY BULKHEAD_TARGETS
    ",\n\"${name}\": {\"owns\": \"${owns}\", \"uses\": \"${uses}\"}")
endfunction()

# Writes targets.json, against which tests/structure checks every #include.
function(bulkhead_write_targets)
  get_property(targets GLOBAL PROPERTY BULKHEAD_TARGETS)
  string(SUBSTRING "${targets}" 1 -1 targets)
  get_property(libraries GLOBAL PROPERTY BULKHEAD_LIBRARIES)
  list(JOIN libraries ", " libraries)
  file(WRITE ${PROJECT_BINARY_DIR}/targets.json
    "{\"root\": \"${PROJECT_SOURCE_DIR}\",\n\"libraries\": {${libraries}},\n\"targets\": {${targets}}}\n")
endfunction()

# bulkhead_part(NAME [FOLDER dirs...] [USES targets...]): a static library of the folder's sources, main.cpp aside.
# USES names every folder's target and every library that the folder includes directly. Of several folders, which are
# alternatives, only the first is compiled.
function(bulkhead_part name)
  cmake_parse_arguments(PART "" "" "FOLDER;USES" ${ARGN})
  if(NOT PART_FOLDER)
    set(PART_FOLDER .)
  endif()
  list(TRANSFORM PART_FOLDER PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  bulkhead_record(${name} "${PART_FOLDER}" "${PART_USES}")
  list(GET PART_FOLDER 0 folder)
  cmake_path(NORMAL_PATH folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(sources)
    add_library(${name} STATIC ${sources})
    target_link_libraries(${name} PUBLIC bulkhead_options ${PART_USES})
  else()
    add_library(${name} INTERFACE)
    target_link_libraries(${name} INTERFACE bulkhead_options ${PART_USES})
  endif()
endfunction()

# bulkhead_program(NAME USES targets...): a program of the folder's main.cpp. USES is as for a part.
function(bulkhead_program name)
  cmake_parse_arguments(PROGRAM "" "" "USES" ${ARGN})
  bulkhead_record(${name} ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp "${PROGRAM_USES}")
  add_executable(${name} main.cpp)
  target_link_libraries(${name} PRIVATE ${PROGRAM_USES})
endfunction()

# bulkhead_embed(TARGET NAME FILE): defines `std::string_view bulkhead::embedded::NAME()`, the file's bytes.
function(bulkhead_embed target name file)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.cpp)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in ${source} @ONLY)
  # Outside the folder's unit, since ccache keeps nothing that has an .incbin.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${file} SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
