bulkhead_part(chaos_command USES config engine os run_command run_folder support fmt::fmt-header-only)
