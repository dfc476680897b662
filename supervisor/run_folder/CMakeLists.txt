bulkhead_part(run_folder USES model os support fmt::fmt-header-only)
