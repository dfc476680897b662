bulkhead_part(compiler_gpu USES compiler_common compiler_toolchain support fmt::fmt-header-only ${CMAKE_DL_LIBS})
