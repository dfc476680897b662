# Instruments every target with the sanitizers in BULKHEAD_SANITIZE, and for libFuzzer's coverage with BULKHEAD_FUZZ.

set(sanitizers ${BULKHEAD_SANITIZE})
if(BULKHEAD_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "BULKHEAD_FUZZ needs clang, for libFuzzer: use `cmake --preset fuzz`")
  endif()
  set(sanitizers fuzzer-no-link,address,undefined)
endif()

if(sanitizers)
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${sanitizers})
  # Catches an index past a container's size but within its capacity, and the use of an empty optional.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()
