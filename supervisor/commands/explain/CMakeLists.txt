bulkhead_part(explain_command USES
  compiler_toolchain config console engine os run_command run_folder support
  fmt::fmt-header-only)
