bulkhead_part(isolation_command USES config os support)
add_dependencies(isolation_command bulkhead-isolation)
