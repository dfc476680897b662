bulkhead_part(slurm_command USES console os run_command run_folder support fmt::fmt-header-only)
