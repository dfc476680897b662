add_subdirectory(common)
add_subdirectory(cpu)
add_subdirectory(gpu)
add_subdirectory(toolchain)

bulkhead_part(compiler USES
  compiler_common compiler_cpu compiler_gpu compiler_toolchain ipc os support
  fmt::fmt-header-only)

bulkhead_program(bulkhead-compile USES compiler ipc os)
