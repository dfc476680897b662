bulkhead_part(compiler_toolchain USES ipc os support Boost::headers fmt::fmt-header-only)
