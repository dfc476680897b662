bulkhead_part(compiler_cpu USES compiler_common compiler_toolchain fmt::fmt-header-only)
