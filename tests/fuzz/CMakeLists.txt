# One libFuzzer program for each reader of untrusted input. scripts/fuzz builds and runs them.

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz/bin)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE ipc support)

add_library(fuzzer_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzzer_entry PUBLIC support)
target_link_options(fuzzer_entry INTERFACE -fsanitize=fuzzer)

add_library(fuzzer_jobs STATIC input_folder.cpp job_checks.cpp)
target_link_libraries(fuzzer_jobs PUBLIC config os)
target_link_options(fuzzer_jobs INTERFACE LINKER:--wrap=open,--wrap=glob)

# bulkhead_fuzzer(NAME USES...): the program NAME_fuzzer, from the file of that name.
function(bulkhead_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE fuzzer_entry ${ARGN})
endfunction()

bulkhead_fuzzer(config fuzzer_jobs)
bulkhead_fuzzer(device_code compiler_gpu)
bulkhead_fuzzer(elf compiler_common)
bulkhead_fuzzer(expression config_expressions)
bulkhead_fuzzer(npy config)
bulkhead_fuzzer(request_line fuzzer_jobs compiler_toolchain)
bulkhead_fuzzer(worker_messages ipc)

# Linking `serving` would instrument the whole engine, which takes minutes to compile and which no line reaches.
foreach(file attachments request request_context request_line source_revisions)
  target_sources(request_line_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/supervisor/serving/${file}.cpp)
endforeach()
