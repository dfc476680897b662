add_subdirectory(expressions)
add_subdirectory(syntax)

bulkhead_part(config USES config_expressions config_syntax ipc model os support fmt::fmt-header-only)
