bulkhead_part(compiler_toolchain USES ipc os support fmt::fmt-header-only)
