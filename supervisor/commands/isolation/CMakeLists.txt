bulkhead_part(isolation_command USES config os support fmt::fmt-header-only)
add_dependencies(isolation_command bulkhead-isolation)
