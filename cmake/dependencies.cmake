# Every library, as an imported target. Each is used header-only or from a static archive, and NVIDIA's are loaded at
# run time, so that the programs run on a machine with nothing installed. A shared library is linked only where its
# prefix has no archive.

# bulkhead_provides(TARGET PREFIX): a folder that includes a header whose path begins with PREFIX must declare TARGET.
function(bulkhead_provides target prefix)
  set_property(GLOBAL APPEND PROPERTY BULKHEAD_LIBRARIES "\"${prefix}\": \"${target}\"")
endfunction()

find_package(Threads REQUIRED)

find_package(Boost 1.81 REQUIRED CONFIG)
file(REAL_PATH ${Boost_DIR}/../.. boost_folder)
if(EXISTS ${boost_folder}/libboost_context.a)
  set(Boost_USE_STATIC_LIBS ON)
else()
  # conda's shared libraries need the C++ runtime that lies beside them, which is newer than the system's.
  link_directories(${boost_folder})
endif()
if(Boost_VERSION VERSION_LESS 1.86)
  find_package(Boost REQUIRED CONFIG COMPONENTS context)
  # Boost.Process is header-only in these versions.
  add_library(Boost::process INTERFACE IMPORTED)
  target_link_libraries(Boost::process INTERFACE Boost::headers)
  target_compile_definitions(Boost::process INTERFACE BOOST_PROCESS_USE_STD_FS)
else()
  find_package(Boost REQUIRED CONFIG COMPONENTS context process)
endif()
bulkhead_provides(Boost::headers boost/)
bulkhead_provides(Boost::context boost/context/)
bulkhead_provides(Boost::process boost/process/)

find_package(fmt 9 REQUIRED CONFIG)
bulkhead_provides(fmt::fmt-header-only fmt/)

find_package(spdlog REQUIRED CONFIG)
# As packaged, even the header-only target links fmt's shared library.
set_target_properties(spdlog::spdlog_header_only PROPERTIES
  INTERFACE_COMPILE_DEFINITIONS SPDLOG_FMT_EXTERNAL INTERFACE_LINK_LIBRARIES "fmt::fmt-header-only;Threads::Threads")
bulkhead_provides(spdlog::spdlog_header_only spdlog/)

find_package(yaml-cpp 0.7 REQUIRED CONFIG)
if(NOT TARGET yaml-cpp::yaml-cpp)
  # Version 0.7 exports its target without a namespace.
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()
# Debian ships an archive beside the shared library, but no target for the archive.
get_target_property(yaml_library yaml-cpp::yaml-cpp LOCATION)
cmake_path(GET yaml_library PARENT_PATH yaml_folder)
if(EXISTS ${yaml_folder}/libyaml-cpp.a)
  set(yaml_library ${yaml_folder}/libyaml-cpp.a)
else()
  link_directories(${yaml_folder})  # For the C++ runtime, as above.
endif()
add_library(yaml-cpp::library UNKNOWN IMPORTED)
set_target_properties(yaml-cpp::library PROPERTIES IMPORTED_LOCATION ${yaml_library})
target_include_directories(yaml-cpp::library INTERFACE
  $<TARGET_PROPERTY:yaml-cpp::yaml-cpp,INTERFACE_INCLUDE_DIRECTORIES>)
bulkhead_provides(yaml-cpp::library yaml-cpp/)

# Neither Debian nor conda-forge ships a CMake package for xxHash.
find_path(XXHASH_INCLUDE xxhash.h REQUIRED)
add_library(xxHash::header_only INTERFACE IMPORTED)
target_include_directories(xxHash::header_only INTERFACE ${XXHASH_INCLUDE})
target_compile_definitions(xxHash::header_only INTERFACE XXH_INLINE_ALL)
bulkhead_provides(xxHash::header_only xxhash.h)

find_package(CLI11 REQUIRED CONFIG)
bulkhead_provides(CLI11::CLI11 CLI/)

# Only the tests use it.
bulkhead_provides(nlohmann_json::nlohmann_json nlohmann/)

# Only the toolkit's headers and nvcc are needed. Without a toolkit, the target is empty.
add_library(CUDA::headers INTERFACE IMPORTED)
bulkhead_provides(CUDA::headers cuda.h)
set(BULKHEAD_HAS_CUDA OFF)
if(BULKHEAD_CUDA)
  find_program(NVCC nvcc HINTS $ENV{CUDA_HOME}/bin $ENV{CUDA_PATH}/bin PATHS /usr/local/cuda/bin)
endif()
if(BULKHEAD_CUDA AND NVCC)
  file(REAL_PATH ${NVCC} nvcc_file)
  cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
  find_path(CUDA_INCLUDE cuda.h
    HINTS ${nvcc_folder}/../include ${nvcc_folder}/../targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
  if(CUDA_INCLUDE)
    file(STRINGS ${CUDA_INCLUDE}/cuda.h version_line REGEX "^#define CUDA_VERSION [0-9]+")
    string(REGEX MATCH "[0-9]+" CUDA_HEADER_VERSION "${version_line}")
    # 12.4 brought the calls that list a module's kernels and their parameters.
    if(CUDA_HEADER_VERSION GREATER_EQUAL 12040)
      set(BULKHEAD_HAS_CUDA ON)
    endif()
  endif()
endif()
if(BULKHEAD_HAS_CUDA)
  target_include_directories(CUDA::headers INTERFACE ${CUDA_INCLUDE})
  message(STATUS "CUDA toolkit: ${NVCC}")
else()
  message(STATUS "No CUDA toolkit (12.4 or later): building the cpu device only")
endif()
