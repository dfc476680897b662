add_subdirectory(common)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(toolchain)

bulkhead_part(compiler USES compiler_common compiler_cpu compiler_gpu compiler_toolchain ipc os support)

add_executable(bulkhead-compile main.cpp)
target_link_libraries(bulkhead-compile PRIVATE compiler)
