bulkhead_part(compiler_gpu USES compiler_common compiler_toolchain support ${CMAKE_DL_LIBS})
