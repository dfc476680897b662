bulkhead_part(scheduling USES ipc model os support fmt::fmt-header-only)
