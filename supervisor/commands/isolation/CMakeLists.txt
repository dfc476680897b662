bulkhead_part(isolation_command USES config console os support fmt::fmt-header-only)
add_dependencies(isolation_command bulkhead-isolation)
