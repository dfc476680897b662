bulkhead_part(run_command USES compiler_toolchain config engine os run_folder fmt::fmt-header-only)
