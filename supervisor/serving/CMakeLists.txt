bulkhead_part(serving USES
  compiler_toolchain config config_syntax engine ipc model os run_folder scheduling support
  fmt::fmt-header-only)
